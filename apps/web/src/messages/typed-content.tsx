import {
  describeChange,
  JsonObject,
  type Message,
  type MessageData,
  shortPath,
  type TypedContent,
} from "@rejoin/protocol";
import { clsx } from "clsx";
import { Circle, CircleCheck, CircleDot, FileDiff, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { extras } from "../shell/preloading.ts";
import { SubagentLinks } from "../transcripts/subagent-links.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { Fold } from "./fold.tsx";
import { MessageImage } from "./message-image.tsx";
import { Permission } from "./permission.tsx";
import { PlainText } from "./plain-text.tsx";
import { Whole } from "./whole.tsx";

const MAX_LISTED_FIELDS = 20;
const CARD = "my-2 flex flex-col gap-2 rounded-xl border bg-panel px-4 py-3 text-sm";

interface TypedContentProps {
  message: Message;
  conversationId: string;
  content: TypedContent;
  isAwaited: boolean | undefined;
}

export function TypedContentView({ message, conversationId, content, isAwaited }: TypedContentProps): ReactNode {
  const { id, text, status } = message;
  switch (content.kind) {
    case "tool":
      return (
        <>
          <Fold id={id} summary={<ToolSummary {...content.data} status={status} />}>
            <Whole {...{ message, conversationId }}>
              {({ data, text }) => (
                <>
                  <ToolInput input={data?.input} />
                  <Value label="Output" value={data?.output} />
                  <Value label={data?.output ? undefined : "Output"} value={text} />
                </>
              )}
            </Whole>
          </Fold>
          {content.data.subagent && (
            <div className="pl-6">
              <SubagentLinks named={content.data.subagent} />
            </div>
          )}
        </>
      );
    case "diff":
      return (
        <Fold id={id} isOpen={isAwaited} summary={<DiffSummary {...content.data} status={status} />}>
          <Whole {...{ message, conversationId }}>
            {({ data }) => (
              <Deferred name="The diff" code={extras}>
                {({ DiffLines }) => <DiffLines {...(data as MessageData<"diff">)} />}
              </Deferred>
            )}
          </Whole>
        </Fold>
      );
    case "plan":
      return <Plan {...content.data} />;
    case "permission":
      return <Permission {...content.data} id={id} details={text} className={CARD} />;
    case "image":
      return <MessageImage {...{ message, conversationId }} />;
  }
}

export function Value({ label, value }: { label?: string; value: unknown }): ReactNode {
  if (value === undefined || value === null || value === "") return null;
  return (
    <div>
      {label && <div className="mb-1 font-medium text-muted text-xs">{label}</div>}
      <PlainText
        {...SCROLLABLE}
        text={typeof value === "string" ? value : JSON.stringify(value, null, 2)}
        className="max-h-96 overflow-y-auto rounded-lg bg-panel px-3 py-2 font-mono text-[0.8125rem]"
      />
    </div>
  );
}

/** Field by field, so that a script or a file reads as itself, and not as a JSON string. */
function ToolInput({ input }: { input: unknown }): ReactNode {
  const fields = Object.entries(JsonObject.safeParse(input).data ?? {});
  const hasLines = fields.some(([, value]) => typeof value === "string" && /[\n"]/.test(value));
  if (!hasLines || fields.length > MAX_LISTED_FIELDS) return <Value label="Input" value={input} />;
  return fields.map(([name, value]) => <Value key={name} label={name} value={value} />);
}

type Status = Pick<Message, "status">;

function ToolSummary({ name, title, state, status }: MessageData<"tool"> & Status): ReactNode {
  const isCutShort = (state === "pending" || state === "running") && (status === "interrupted" || status === "failed");
  const shown = isCutShort ? "unfinished" : state;
  return (
    <>
      <Wrench className={clsx("size-4 shrink-0", shown === "running" && "motion-safe:animate-pulse")} />
      <span className="truncate">{title ?? name}</span>
      {shown !== "completed" && <span className={clsx("text-xs", shown === "failed" && "text-danger")}>{shown}</span>}
    </>
  );
}

function DiffSummary({ status, ...diff }: MessageData<"diff"> & Status): ReactNode {
  return (
    <>
      <FileDiff className="size-4 shrink-0" />
      <span className="truncate" title={describeChange(diff, status)}>
        {describeChange(diff, status, shortPath)}
      </span>
    </>
  );
}

const STEP_ICONS = { pending: Circle, running: CircleDot, completed: CircleCheck };

function Plan({ entries }: MessageData<"plan">): ReactNode {
  return (
    <ol aria-label="Plan" className={CARD}>
      {entries.map(({ text, state }, index) => {
        const Icon = STEP_ICONS[state];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a step has no identity but its place.
          <li key={index} className={clsx("flex gap-2.5 wrap-anywhere", state === "completed" && "text-muted")}>
            <Icon aria-label={state} className={clsx("mt-0.5 size-4 shrink-0", state !== "pending" && "text-accent")} />
            {text}
          </li>
        );
      })}
    </ol>
  );
}
