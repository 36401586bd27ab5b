import { actionOf, type Message } from "@rejoin/protocol";
import type { Row, Run } from "../chat/rows.ts";
import { callOf, isStep, troubleWith } from "./steps.ts";

type MessageRow = Row & { type: "message" };

/** Folds a transcript's steps into runs, and remembers what its reader has opened. */
export class Runs {
  /** The key of each step's run, by the step's id. A run grows at its end as the agent works, and at its start as older pages load. */
  readonly #keys = new Map<string, string>();
  readonly #open = new Set<string>();
  /** The steps that the reader has unfolded or been led to. No run takes them away, until the reader folds it. */
  readonly #kept = new Set<string>();
  /** The first steps of runs that have been opened. Older steps make another run, so as not to push these away. */
  readonly #firsts = new Set<string | undefined>();

  keep(messageId: string): void {
    this.#kept.add(messageId);
  }

  toggle({ key, steps }: Run): void {
    this.#firsts.add(steps[0]?.id);
    if (!this.#open.delete(key)) this.#open.add(key);
    else for (const { id } of steps) this.#kept.delete(id);
  }

  fold(rows: Row[]): Row[] {
    const folded: Row[] = [];
    const usedKeys = new Set<string>();
    let members: MessageRow[] = [];
    const close = (): void => {
      if (members.length > 0) for (const row of this.#rowsOf(members, usedKeys)) folded.push(row);
      members = [];
    };
    for (const row of rows) {
      if (
        row.type === "message" &&
        members[0] &&
        continues(row, members[0].message) &&
        !this.#firsts.has(row.message.id)
      )
        members.push(row);
      else {
        const running = members.findLast(({ message }) => message.status === "streaming");
        close();
        if (row.type === "message" && begins(row)) members.push(row);
        else if (row.type === "working" && running && folded.at(-1)?.type === "run")
          folded.push({ ...row, step: running.message });
        else folded.push(row);
      }
    }
    close();
    return folded;
  }

  #rowsOf(members: MessageRow[], usedKeys: Set<string>): Row[] {
    const steps = members.map(({ message }) => message);
    const isInView = (row: MessageRow): boolean => this.#kept.has(row.message.id) || callsForAttention(row);
    const told = members.filter((row, index) => isInView(row) || !isToldBy(row.message, steps[index + 1]));
    if (told.length < 2) return told;

    const known = steps.map(({ id }) => this.#keys.get(id)).find((key) => key && !usedKeys.has(key));
    const key = known ?? `run ${steps[0]?.id} ${this.#keys.size}`;
    usedKeys.add(key);
    for (const { id } of steps) this.#keys.set(id, key);
    const isOpen = this.#open.has(key);
    const shown = isOpen ? told : told.filter(isInView);
    return [{ type: "run", key, steps, isOpen }, ...shown.map((row) => ({ ...row, isInRun: true }))];
  }
}

/** A row with a divider above it is no part of a run. */
const isPlain = ({ message, isUnprompted }: MessageRow): boolean => !isUnprompted && !message.data?.note;
const begins = (row: MessageRow): boolean => isPlain(row) && ["tool", "diff"].includes(row.message.kind);
const continues = (row: MessageRow, { turnId, userId }: Message): boolean =>
  isPlain(row) && isStep(row.message) && row.message.turnId === turnId && row.message.userId === userId;

const callsForAttention = ({ message, isAwaited }: MessageRow): boolean =>
  Boolean(isAwaited || troubleWith(message) || callOf(message)?.subagent);

/** The diff or the plan that follows a call says all that the call would. */
function isToldBy(message: Message, next: Message | undefined): boolean {
  const call = callOf(message);
  if (!call) return false;
  const action = actionOf(call);
  return action === "plan"
    ? next?.kind === "plan"
    : action === "edit" && next?.kind === "diff" && next.data?.callId === call.callId;
}
