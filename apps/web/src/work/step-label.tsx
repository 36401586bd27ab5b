import {
  actionOf,
  commandResultOf,
  describeCall,
  describeChange,
  type Message,
  type MessageData,
  shortPath,
  type ToolAction,
} from "@rejoin/protocol";
import { clsx } from "clsx";
import {
  Bot,
  Brain,
  FileText,
  Globe,
  Info,
  ListChecks,
  type LucideIcon,
  Pencil,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import { callOf, troubleWith } from "./steps.ts";

const ICONS: Record<ToolAction, LucideIcon> = {
  command: SquareTerminal,
  read: FileText,
  edit: Pencil,
  search: Search,
  web: Globe,
  subagent: Bot,
  plan: ListChecks,
  other: Wrench,
};

/** The line that a folded message is known by. */
export function StepLabel({ message }: { message: Message }): ReactNode {
  const call = callOf(message);
  const isCommand = call && actionOf(call) === "command";
  const trouble = troubleWith(message);
  const exitCode = isCommand && trouble === "failed" && commandResultOf(call).exitCode;
  const [Icon, words] = lookOf(message);
  const isBusy = message.status === "streaming" && message.kind !== "plan";
  return (
    <>
      <Icon
        className={clsx(
          "size-4 shrink-0",
          isBusy && "motion-safe:animate-pulse",
          trouble === "failed" && "text-danger",
        )}
      />
      <span className={clsx("truncate", isCommand && "font-mono text-[0.8125rem]")}>{words}</span>
      {trouble && (
        <span className={clsx("shrink-0 text-xs", trouble === "failed" && "text-danger")}>
          {trouble}
          {exitCode ? `, exit ${exitCode}` : ""}
        </span>
      )}
    </>
  );
}

function lookOf(message: Message): [LucideIcon, string] {
  const { role, kind, data, status } = message;
  const call = callOf(message);
  if (call) return [ICONS[actionOf(call)], describeCall(call)];
  if (kind === "diff" && data) return [Pencil, describeChange(data as MessageData<"diff">, status, shortPath)];
  if (kind === "plan" && data) return [ListChecks, `Plan, ${progressOf(data as MessageData<"plan">)}`];
  if (kind === "reasoning") return [Brain, status === "streaming" ? "Thinking…" : "Reasoning"];
  if (kind === "compaction") return [Info, "The summary that the agent kept"];
  const label = kind === "context" && typeof data?.label === "string" && data.label;
  return [Info, (label || (kind === "text" ? `${role} message` : kind)).replace(/^./, (first) => first.toUpperCase())];
}

export const progressOf = ({ entries }: MessageData<"plan">): string =>
  `${entries.filter(({ state }) => state === "completed").length} of ${entries.length} done`;
