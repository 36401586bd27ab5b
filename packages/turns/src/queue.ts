// A conversation's turns, one at a time. These run inside a commit, so each step and what follows from it are atomic.
//
//   queued ──▶ running ──▶ completed     the next queued turn starts
//     │           └──────▶ cancelled, interrupted or failed     every queued turn is held
//     └──▶ cancelled (withdrawn)
//
// Prompts start in the order in which they were sent, so none starts while any turn is held. One that steers the running
// turn goes ahead: into that turn if its agent can take it, and otherwise next, once that turn has been cut short for it.
import {
  type Attachment,
  conversationNotFound,
  isCodingAgent,
  LEASE_MS,
  MAX_TURN_ERROR_LENGTH,
  type Message,
  RejoinError,
  summaryOf,
  type Usage,
} from "@rejoin/protocol";
import type { Changeset, TurnRow } from "@rejoin/store";
import { permissionIn } from "./permissions.ts";

const TITLE_LENGTH = 60;
/** How often a server renews the leases of the hosts that are linked to it, and looks for others that have lapsed. */
export const SWEEP_MS = 5000;

/** Clocks differ a little, and a turn that began a moment early would be refused again. */
const AFTER_RESET_MS = 30_000;

export const STOPPED_FOR_STEER = "Stopped for the next prompt.";

export interface Prompt {
  id: string;
  text: string;
  attachments?: Attachment[];
  /** The turn that was running when it was written. */
  behind?: string;
  steer?: boolean;
}

export interface Outcome {
  status: "completed" | "cancelled" | "interrupted" | "failed";
  usage?: Usage;
  error?: string;
  /** Now, by default. */
  at?: Date;
}

const LAST_MESSAGE_STATUS: Record<Outcome["status"], Message["status"]> = {
  completed: "complete",
  cancelled: "interrupted",
  interrupted: "interrupted",
  failed: "failed",
};

/** Gives the prompt's turn: a new one, or the one that it got when it was first sent. */
export function enqueuePrompt(
  changeset: Changeset,
  { behind, steer, attachments, ...prompt }: Prompt,
  newTurnId: string,
): string {
  const sent = changeset.message(prompt.id);
  if (sent?.author === "driver" && sent.promptIndex !== null && sent.turnId) return sent.turnId;
  if (sent?.deleted) throw new RejoinError("conflict", "That prompt has been taken back.");
  if (sent) throw new RejoinError("conflict", `The id "${prompt.id}" belongs to another message.`);
  if (!changeset.conversation.agent) throw new RejoinError("conflict", "This conversation has no agent to answer.");

  // Had it come in time, it would have been held when that turn was cut short.
  const awaited = behind && behind === changeset.conversation.latestTurnId && changeset.turn(behind);
  const held = Boolean(awaited && awaited.status !== "running" && awaited.status !== "completed");
  // It is not for a later turn than the one that its author was looking at.
  const steered = changeset
    .unfinishedTurns()
    .find(({ id, status }) => steer && status === "running" && id === (behind ?? id));
  changeset.putTurn({ id: newTurnId, status: "queued", promptId: prompt.id, held, steers: steered?.id }, "driver");
  const data = attachments?.length ? { attachments } : undefined;
  changeset.putMessage({ ...prompt, data, role: "user", turnId: newTurnId }, "driver");
  if (!changeset.conversation.title)
    changeset.putConversation({ title: titleFrom(summaryOf(prompt.text, attachments)) });
  if (changeset.conversation.archived) changeset.putConversation({ archived: false });
  if (steered && !isCodingAgent(changeset.conversation.agent)) end(changeset, steered, { status: "cancelled" });
  return newTurnId;
}

/** Its agent is at work already. So it covers the transcript from the time that it is given, and is never held. */
export function enqueueUnprompted(
  changeset: Changeset,
  id: string,
  { clockOffsetMs, since }: { clockOffsetMs: number; since: number },
): void {
  // Its host hears what it would after a deletion, and gives the turn up.
  if (changeset.conversation.trashedAt) throw conversationNotFound();
  if (changeset.turn(id)) return;
  if (!isCodingAgent(changeset.conversation.agent))
    throw new RejoinError("conflict", "Only a coding agent can begin a turn by itself.");
  const startedAt = new Date(Math.min(since - clockOffsetMs, changeset.now.getTime())).toISOString();
  changeset.putTurn({ id, status: "queued", unprompted: true, delivered: true, startedAt }, "driver");
  changeset.noteTurn(id, { clockOffsetMs });
}

/** The prompt is read from here on, and the answer to it is the rest of the turn that it went into. */
export function landSteer(changeset: Changeset, turn: TurnRow, steerId: string): void {
  const steer = changeset.turn(steerId);
  if (steer?.status !== "queued" || steer.steers !== turn.id) return;
  const startsAfter = changeset.conversation.lastMessageOrdinal;
  changeset.putTurn({ id: steerId, status: "completed", held: false, startsAfter }, "driver");
}

/** Asked for again, it changes nothing, unless it was to wait and is now to start at once. */
export function enqueueContinuation(changeset: Changeset, turnId: string, newTurnId: string, atReset = false): void {
  const { status, limit } = findTurn(changeset, turnId);
  const earlier = changeset.turn(newTurnId);
  const isWithdrawn = earlier?.status === "cancelled" && earlier.startsAfter === null;
  if (earlier?.notBefore && !atReset) release(changeset, newTurnId);
  if (earlier && !isWithdrawn) return;
  if (changeset.conversation.latestTurnId !== turnId || status === "completed" || status === "running") {
    throw new RejoinError("conflict", "Only the agent's latest turn can be continued, and only if it was cut short.");
  }
  if (atReset && !limit?.resetsAt)
    throw new RejoinError("conflict", "That turn did not end at a usage limit whose reset is known.");
  const notBefore = atReset ? new Date(Date.parse(limit?.resetsAt ?? "") + AFTER_RESET_MS) : null;
  changeset.putTurn({ id: newTurnId, status: "queued", notBefore }, "driver");
  // The answer that they were waiting for may finish after all.
  holdQueue(changeset, false);
}

/** The whole queue goes on, since no turn can overtake another. */
export function release(changeset: Changeset, turnId: string): void {
  if (findTurn(changeset, turnId).status !== "queued") return;
  holdQueue(changeset, false);
  for (const { id } of awaitingReset(changeset)) changeset.putTurn({ id, notBefore: null }, "driver");
}

/** The work has gone on elsewhere, and two agents must not take it up. */
export function cancelAwaitingReset(changeset: Changeset): void {
  for (const { id } of awaitingReset(changeset)) cancel(changeset, id);
}

function awaitingReset(changeset: Changeset): TurnRow[] {
  return changeset.unfinishedTurns().filter(({ status, notBefore }) => status === "queued" && notBefore);
}

/** Stops a running turn or withdraws a queued one. A turn that has ended is left alone, so a late Stop is harmless. */
export function cancel(changeset: Changeset, turnId: string): void {
  const turn = findTurn(changeset, turnId);
  if (turn.status === "running") stop(changeset, turn);
  if (turn.status !== "queued" || turn.unprompted) return;
  if (turn.steers && turn.steers === changeset.leasedTurn()?.id)
    throw new RejoinError("conflict", "That prompt may have reached the agent already.");
  changeset.putTurn({ id: turnId, status: "cancelled", held: false }, turn.author);
  if (turn.promptId) changeset.deleteMessage(turn.promptId, "driver");
  else holdQueue(changeset, true);
}

/** A coding agent works on until it is told, which can be hours later. So its host may still deliver what it did. */
function stop(changeset: Changeset, turn: TurnRow): void {
  holdQueue(changeset, true);
  end(changeset, turn, { status: "cancelled" });
  const isAtWork = isCodingAgent(changeset.conversation.agent) && turn.clockOffsetMs !== null;
  if (isAtWork && turn.leaseHolder) changeset.lease(findTurn(changeset, turn.id), turn.leaseHolder, LEASE_MS);
}

/** Unlike `cancel`, this never stops an answer that has begun in the meantime. */
export function withdraw(changeset: Changeset, turnId: string): void {
  const { startsAfter, status } = findTurn(changeset, turnId);
  if (startsAfter !== null || status === "running")
    throw new RejoinError("conflict", "That prompt has already started.");
  cancel(changeset, turnId);
}

/** A turn that was stopped stays so, and only gets its true time and usage, and any reason why its record is short. */
export function end(changeset: Changeset, turn: TurnRow, { status, usage, error, at }: Outcome): void {
  const isStopped = turn.status === "cancelled";
  closeMessages(changeset, turn, isStopped && status !== "completed" ? "cancelled" : status);
  const isSteered =
    status === "cancelled" && changeset.unfinishedTurns().some(({ steers, held }) => steers === turn.id && !held);
  const cause = isSteered ? STOPPED_FOR_STEER : error?.slice(0, MAX_TURN_ERROR_LENGTH);
  const verdict = isStopped
    ? { status: turn.status, error: status === "interrupted" ? cause : undefined }
    : { status, error: cause };
  changeset.putTurn({ id: turn.id, ...verdict, usage, completedAt: at?.toISOString() }, turn.author);
  // They were written in the belief that this answer would finish, so they wait for the person's word.
  if (!isStopped && !isSteered && status !== "completed") holdQueue(changeset, true);
}

export function closeMessages(changeset: Changeset, turn: TurnRow, status: Outcome["status"]): void {
  for (const message of changeset.streamingMessages(turn)) {
    const request = permissionIn(message);
    const data = request ? { ...request, state: status === "cancelled" ? "cancelled" : "expired" } : undefined;
    changeset.putMessage({ id: message.id, status: LAST_MESSAGE_STATUS[status], data }, turn.author);
  }
}

export function holdQueue(changeset: Changeset, held: boolean): void {
  for (const turn of changeset.unfinishedTurns()) {
    if (turn.status === "queued" && !turn.unprompted && turn.held !== held)
      changeset.putTurn({ id: turn.id, held }, "driver");
  }
}

/** Starts the next turn, unless one is leased, or the queue is held or waits for a reset. */
export function startNext(changeset: Changeset, host: { id: string; name: string }): void {
  const turns = changeset.unfinishedTurns();
  if (changeset.leasedTurn() || turns.some(({ status }) => status === "running")) return;
  const ready = turns.some(({ held, notBefore }) => held || (notBefore && notBefore > changeset.now)) ? [] : turns;
  const next =
    turns.find(({ unprompted }) => unprompted) ??
    ready.find(({ promptId }) => promptId === null) ??
    ready.find(({ steers }) => steers) ??
    ready[0];
  if (!next) return;
  const startedAt = next.unprompted ? undefined : changeset.now.toISOString();
  const start = { startedAt, startsAfter: changeset.conversation.lastMessageOrdinal, steers: null, notBefore: null };
  changeset.lease(
    changeset.putTurn({ id: next.id, status: "running", host: host.name, ...start }, "driver"),
    host.id,
    LEASE_MS,
  );
}

/** When a turn's lease would next have been renewed. Its holder was out of reach by then, which may be long ago. */
export function lastAlive(changeset: Changeset, { leaseExpiresAt }: TurnRow): Date {
  const sinceRenewal = Number(changeset.before.databaseNow) - Number(leaseExpiresAt) + LEASE_MS;
  return new Date(changeset.now.getTime() - Math.max(0, sinceRenewal - SWEEP_MS));
}

function findTurn(changeset: Changeset, turnId: string): TurnRow {
  const turn = changeset.turn(turnId);
  if (!turn) throw new RejoinError("not_found", `There is no turn "${turnId}".`);
  return turn;
}

function titleFrom(prompt: string): string {
  const [line = ""] = prompt
    .trim()
    .slice(0, 10 * TITLE_LENGTH)
    .split(/[\r\n]/, 1);
  const letters = Array.from(new Intl.Segmenter().segment(line), ({ segment }) => segment);
  return letters.length > TITLE_LENGTH ? `${letters.slice(0, TITLE_LENGTH).join("").trimEnd()}…` : line;
}
