import {
  actionOf,
  commandResultOf,
  JsonObject,
  type Message,
  type MessageData,
  subjectFieldOf,
} from "@rejoin/protocol";
import type { ReactNode } from "react";
import { PlainText } from "../messages/plain-text.tsx";
import { Value } from "../messages/value.tsx";
import { CommandView } from "./command-view.tsx";
import { DiffView, FileView } from "./file-views.tsx";
import { PlanSteps } from "./plan-steps.tsx";

const MAX_LISTED_FIELDS = 20;

/** What a folded message opens into. */
export function StepDetails({ message: { kind, text, data } }: { message: Message }): ReactNode {
  if (kind === "tool" && data) return <CallDetails call={data as MessageData<"tool">} streamed={text} />;
  if (kind === "diff" && data) return <DiffView {...(data as MessageData<"diff">)} />;
  if (kind === "plan" && data) return <PlanSteps {...(data as MessageData<"plan">)} />;
  if (kind === "reasoning") return <PlainText text={text} className="text-muted leading-relaxed" />;
  return (
    <>
      <Value value={text} />
      {(kind !== "context" || typeof data?.label !== "string") && <Value value={data} />}
    </>
  );
}

function CallDetails({ call, streamed }: { call: MessageData<"tool">; streamed: string }): ReactNode {
  const { input, output, state, title } = call;
  const action = actionOf(call);
  const [field, subject] = subjectFieldOf(input) ?? [];
  if (action === "command") {
    const result = commandResultOf(call);
    const command = subject ?? (typeof input === "string" ? input : (title ?? ""));
    const { description } = JsonObject.safeParse(input).data ?? {};
    const isText = typeof output === "string" || result.exitCode !== undefined;
    return (
      <>
        {typeof description === "string" && <PlainText text={description} className="text-muted" />}
        <CommandView command={command} output={result.output || streamed} exitCode={result.exitCode} />
        {isText || <Value label="Output" value={output} />}
      </>
    );
  }
  if (
    action === "read" &&
    state === "completed" &&
    subject &&
    /path/i.test(field ?? "") &&
    typeof output === "string"
  ) {
    const { offset } = input as JsonObject;
    return <FileView path={subject} output={output} firstLine={Number.isSafeInteger(offset) ? Number(offset) : 1} />;
  }
  return (
    <>
      <Input input={input} />
      <Value label="Output" value={output} />
      <Value label={output ? undefined : "Output"} value={streamed} />
    </>
  );
}

/** Field by field, so that a script or a file reads as itself, and not as a JSON string. */
function Input({ input }: { input: unknown }): ReactNode {
  const fields = Object.entries(JsonObject.safeParse(input).data ?? {});
  if (fields.length === 0 || fields.length > MAX_LISTED_FIELDS) return <Value label="Input" value={input} />;
  return fields.map(([name, value]) => <Value key={name} label={name} value={value} />);
}
