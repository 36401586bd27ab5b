import type { OutboxEntry, Snapshot } from "@rejoin/client";
import { inReadingOrder, isUnfinished, joinContinued, type Message, type Turn } from "@rejoin/protocol";
import { type ChangesPlace, changesByPlace } from "../changes/changes-places.ts";
import { isStep } from "../work/steps.ts";

/** What a message's row shows that the message itself does not say. */
export interface Remarks {
  /** It begins a turn that the agent began by itself. */
  isUnprompted?: boolean;
  /** It is a prompt that went into a running turn. */
  isSteer?: boolean;
  /** It is an edit that waits for permission. */
  isAwaited?: boolean;
  /** More of its turn follows it, or may yet. */
  isPassing?: boolean;
  isInRun?: boolean;
  /** The turn's model, given only if the turns in view have had different models. */
  model?: string;
}

/** Consecutive steps, summed up in one line. Any step that is shown as well has a row of its own below that line. */
export interface Run {
  type: "run";
  key: string;
  steps: Message[];
  isOpen: boolean;
}

/** An answer that was continued is one `message` row, of several `parts`. */
export type Row = { key: string } & (
  | ({ type: "message"; message: Message; parts: Message[] } & Remarks)
  /** A turn that was cut short. Only the latest of an agent's can be continued. */
  | { type: "ending"; turn: Turn; hasAnswer: boolean; isEmpty: boolean; continuable: boolean }
  | ChangesPlace
  | Run
  /** `step` is the one under way, if a run hides it. */
  | { type: "working"; isBusy: boolean; step?: Message }
  | { type: "unsent"; entry: OutboxEntry }
);

const messageKey = (id: string): string => `message ${id}`;

/** All that the transcript shows, top to bottom. With `isAway`, an answer that is still open is not growing. */
export function toRows(snapshot: Snapshot | undefined, unsent: OutboxEntry[], isAway = false): Row[] {
  const turns = snapshot?.turns.rows ?? [];
  const joined = joinContinued(
    inReadingOrder(snapshot?.messages.rows ?? [], turns).filter(({ kind }) => kind !== "marker"),
  );
  const messages = joined.map(({ message }) => message);
  const running = turns.some(({ status }) => status === "running");
  // Far back in the history, what is happening at the end has no place.
  const atEnd = !snapshot?.messages.hasNewer;
  const shown = new Set(messages.map(({ turnId }) => turnId));
  const wentOn = new Set(joined.flatMap(({ parts }) => parts.slice(0, -1).map(({ turnId }) => turnId)));
  const isContinued = turns.some(({ status, promptId }) => status === "queued" && promptId === null);
  const inView = atEnd ? turns : turns.filter(({ id }) => shown.has(id));
  const endings = endingsByPlace(messages, inView, atEnd && !running && !isContinued);
  const changes = changesByPlace(joined, inView);
  const remarksOn = remarker(messages, turns);

  const rows = joined.flatMap(({ message, parts }, index): Row[] => [
    {
      type: "message",
      key: messageKey(message.id),
      message,
      parts,
      ...remarksOn(message, messages[index - 1], messages[index + 1]),
    },
    ...(changes.get(index) ?? []),
    ...(endings.get(index) ?? []).filter(({ turn }) => !wentOn.has(turn.id)),
  ]);
  const growing = joined.findLast(({ parts }) => parts.length > 1)?.message;
  const last = messages.at(-1);
  const isBusy = !isAway && (last?.status === "streaming" || growing?.status === "streaming");
  // The "working" row stays below a step that is under way. Otherwise it would come and go with each call.
  if (atEnd && running && (!isBusy || (last && isStep(last)))) {
    // A new row after each message, so that its wait is timed afresh.
    rows.push({ type: "working", key: `working after ${last?.id}`, isBusy });
  }
  // The key of the message that it will become, so that its measured height carries over.
  for (const entry of unsent) rows.push({ type: "unsent", key: messageKey(entry.id), entry });
  return rows;
}

function remarker(
  messages: Message[],
  turns: readonly Turn[],
): (message: Message, previous?: Message, next?: Message) => Remarks {
  const turnsById = new Map<string | null, Turn>(turns.map((turn) => [turn.id, turn]));
  const waiting = messages.filter(({ kind, data }) => kind === "permission" && data?.state === "waiting");
  const hasSeveralModels = new Set(turns.flatMap(({ model }) => model ?? [])).size > 1;
  return ({ id, turnId, kind, data }, previous, next) => {
    const turn = turnsById.get(turnId);
    return {
      isUnprompted: turn?.unprompted && previous?.turnId !== turnId && !turnsById.get(previous?.turnId ?? null)?.steers,
      isSteer: turn?.promptId === id && Boolean(turn.steers),
      isAwaited: kind === "diff" && waiting.some((request) => request.data?.callId === data?.callId),
      isPassing: turnId !== null && (turn?.status === "running" || next?.turnId === turnId),
      model: (hasSeveralModels && turn?.model) || undefined,
    };
  };
}

/** The row that shows a message, or else the run that hides it. */
export function rowWith(rows: Row[], messageId: string | null): Row | undefined {
  const isAmong = (messages: Message[]): boolean => messages.some(({ id }) => id === messageId);
  if (!messageId) return undefined;
  return (
    rows.find((row) => row.type === "message" && isAmong(row.parts)) ??
    rows.find((row) => row.type === "run" && isAmong(row.steps))
  );
}

type Ending = Row & { type: "ending" };

/** The rows of turns that were cut short, by the index of the message that each follows. */
function endingsByPlace(messages: Message[], turns: readonly Turn[], idle: boolean): Map<number, Ending[]> {
  const joined = new Map<string | null, string | null>(
    turns.filter(({ status }) => status === "completed").map(({ id, steers }) => [id, steers]),
  );
  const lastOfTurn = new Map(messages.map(({ turnId }, index) => [joined.get(turnId) ?? turnId, index]));
  // Not by ordinal: a continuation starts before the prompts that were waiting.
  const started = turns
    .filter(({ startsAfter, steers }) => startsAfter !== null && !steers)
    .toSorted((a, b) => a.seq - b.seq);
  const startOf = new Map<string | null, number>(started.map(({ id }, index) => [id, index]));
  const endings = new Map<number, Ending[]>();
  for (const turn of turns) {
    if (turn.status === "completed" || isUnfinished(turn)) continue;
    // A withdrawn turn has no message and never started, so it has no place.
    const start = startOf.get(turn.id) ?? started.length;
    const cameBefore = ({ ordinal, turnId }: Message): boolean =>
      ordinal <= (turn.startsAfter ?? 0) && (startOf.get(turnId) ?? -1) < start;
    const place = lastOfTurn.get(turn.id) ?? messages.findLastIndex(cameBefore);
    // An imported turn's error is a message already.
    if (turn.status === "failed" && messages[place]?.kind === "error") continue;
    if (place < 0 && turn.startsAfter === null) continue;
    const last = messages.findLast(
      ({ role, kind, turnId }, index) =>
        index <= place && role !== "system" && kind !== "permission" && !joined.get(turnId),
    );
    const hasAnswer = last?.role !== "user";
    const isEmpty = !hasAnswer || last?.turnId !== turn.id;
    // A turn that said nothing, and was then tried again, gets no row.
    if (isEmpty && started[start + 1]?.promptId === null && !started[start + 1]?.unprompted) continue;
    const continuable = turn === started.at(-1) && idle;
    const row: Ending = { type: "ending", key: `turn ${turn.id}`, turn, hasAnswer, isEmpty, continuable };
    endings.set(place, [...(endings.get(place) ?? []), row]);
  }
  return endings;
}
