import type { AccessLevel, Op, Write } from "@rejoin/protocol";
import type { Access } from "../read/conversations.ts";
import type { Changeset } from "./changeset.ts";

/** The rows that a mutation looks at or changes, by id. A batch loads them all at once. */
export interface Needs {
  messages?: string[];
  /** Messages that are only appended to or deleted, whose content need not be read. */
  messageSizes?: string[];
  turns?: string[];
  producers?: string[];
  /** The queued, running and leased turns, the queued turns' prompts (as sizes), and the streaming messages. */
  unfinished?: boolean;
}

/** An all-or-nothing change to one conversation, decided under its lock. */
export interface Mutation<Result> extends Access {
  /** What the user must be allowed. By default, to write. */
  level?: AccessLevel;
  needs: Needs;
  /** Roughly how much it writes, to bound a batch. */
  bytes?: number;
  /** It is refused if it adds more than its user's quota has room for. */
  isCounted?: boolean;
  /** Part of an import, which nobody is watching word by word. Other mutations may overtake it. */
  bulk?: boolean;
  /** It only puts and appends to messages, and counts a producer's write, so it can be decided with no read. */
  messagesOnly?: boolean;
  /** May run again if its batch is retried, so it must touch nothing but the changeset. */
  apply(changeset: Changeset): Result;
}

/** What it takes to apply a write's ops. */
export function demandsOf({ ops, producer, lease }: Write): {
  needs: Required<Needs>;
  bytes: number;
  messagesOnly: boolean;
} {
  const turnIds = idsOf(ops, "turn.put");
  const needs = {
    messages: idsOf(ops, "message.put"),
    messageSizes: idsOf(ops, "message.append", "message.delete"),
    turns: lease ? [...turnIds, lease.turnId] : turnIds,
    producers: producer ? [producer.id] : NONE,
    unfinished: false,
  };
  let bytes = 0;
  for (const op of ops) bytes += lengthOf(op);
  const messagesOnly = ops.length > 0 && ops.every(({ type }) => type === "message.append" || type === "message.put");
  return { needs, bytes, messagesOnly };
}

/** About that of its JSON, which for a long text is not worth making. */
function lengthOf(op: Op): number {
  if (op.type === "message.append") return op.text.length;
  if (op.type !== "message.put" || !op.message.text) return JSON.stringify(op).length;
  return op.message.text.length + JSON.stringify({ ...op, message: { ...op.message, text: "" } }).length;
}

/** Shared, since most writes are one token, and wait in their thousands. */
const NONE: string[] = [];

function idsOf(ops: Op[], ...types: Op["type"][]): string[] {
  const matching = ops.filter(({ type }) => types.includes(type));
  return matching.length === 0
    ? NONE
    : matching.map((op) => ("id" in op ? op : "turn" in op ? op.turn : op.message).id);
}
