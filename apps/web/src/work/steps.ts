// The steps of a turn are its calls, and what goes with them: diffs, plans, reasoning and injected context.
import { actionOf, type Message, type MessageData, subjectFieldOf, type ToolAction } from "@rejoin/protocol";
import { counted } from "../lib/words.ts";

type Call = MessageData<"tool">;

const STEP_KINDS = ["tool", "diff", "plan", "reasoning", "context"];

export const isStep = ({ kind }: Message): boolean => STEP_KINDS.includes(kind);

/** The server has checked that `data` fits its kind. */
export const callOf = ({ kind, data }: Message): Call | null => (kind === "tool" ? (data as Call | null) : null);

export function troubleWith(message: Message): "failed" | "unfinished" | null {
  const state = callOf(message)?.state;
  if (!state || state === "completed") return null;
  if (state === "failed") return state;
  return message.status === "interrupted" || message.status === "failed" ? "unfinished" : null;
}

/** A proposal is an edit that was refused or cut off. */
type Deed = ToolAction | "proposal";

/** In the order in which they are told. */
const PHRASES: Record<Deed, (count: number) => string> = {
  read: (count) => `read ${counted(count, "file")}`,
  search: (count) => `searched ${count === 1 ? "once" : `${count} times`}`,
  web: (count) => `looked up ${counted(count, "page")}`,
  edit: (count) => `edited ${counted(count, "file")}`,
  proposal: (count) => `proposed changes to ${counted(count, "file")}`,
  command: (count) => `ran ${counted(count, "command")}`,
  subagent: (count) => `started ${counted(count, "subagent")}`,
  other: (count) => `used ${counted(count, "tool")}`,
  plan: () => "updated the plan",
};

/** Such as "Read 12 files, ran 5 commands". A file that was read or edited again counts once. */
export function describeRun(steps: Message[]): string {
  const done = new Map<string, Set<unknown>>();
  const note = (action: Deed, fileOrStep: unknown): void =>
    void done.set(action, (done.get(action) ?? new Set()).add(fileOrStep));
  const diffed = new Set(steps.map(({ kind, data }) => kind === "diff" && data?.callId));
  for (const step of steps) {
    const call = callOf(step);
    const action = call && actionOf(call);
    if (step.kind === "plan") note("plan", step.id);
    if (step.kind === "diff" && step.status !== "streaming")
      note(step.status === "complete" ? "edit" : "proposal", step.data?.path);
    if (!call || !action) continue;
    const isAboutFile = action === "read" || action === "edit";
    if (isAboutFile && (call.state !== "completed" || diffed.has(call.callId))) continue;
    note(action, (isAboutFile && subjectFieldOf(call.input)?.[1]) || step.id);
  }
  const words = Object.entries(PHRASES).flatMap(([action, phrase]) => {
    const count = done.get(action)?.size;
    return count ? phrase(count) : [];
  });
  return (words.join(", ") || counted(steps.length, "step")).replace(/^./, (first) => first.toUpperCase());
}
