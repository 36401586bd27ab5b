// Makes a conversation's rows fit a new basis: a rewritten file, or a new reader. It can be cut off and begun again.
import { isDeepStrictEqual } from "node:util";
import { IMPORTED_ID_PREFIX, type Turn, type TurnPatch } from "@rejoin/protocol";
import { allPages, type Reading } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";
import { forRow, OpBatch } from "./op-batch.ts";
import { type Entry, entryOf, type Outline } from "./outline.ts";
import type { ReadingWriter } from "./reading-writer.ts";
import { planRows } from "./row-plan.ts";

/** No material has this basis, so a refit that was cut off is begun again, whatever is shown by then. */
const UNSETTLED = "unsettled";

type StoredEntry = Entry & { seq: number };

interface Refit {
  writer: ReadingWriter;
  /** The one that the conversation is about to have. */
  reading: Reading;
  wanted: Outline;
  /** Gives the ops of `wanted` once more. It is called only if a message has to be written. */
  readAgain(): AsyncIterable<Iterable<ReadOp>>;
  /** Rejoin has run its agent, so the imported rows stand among the agent's own. */
  isDriven: boolean;
}

const isImported = ({ id }: { id: string }): boolean => id.startsWith(IMPORTED_ID_PREFIX);

export async function refit({ writer, reading, wanted, readAgain, isDriven }: Refit): Promise<void> {
  const { store, conversationId } = writer;
  const { rows } = store.transcripts;
  const access = { conversationId, userId: null };
  const stored: StoredEntry[] = [];
  for await (const page of allPages((query) => store.readMessages(access, query))) {
    for (const message of page) stored.push({ ...entryOf(message), seq: message.seq });
  }
  const turns = new Map<string, Turn>();
  for await (const page of allPages((query) => store.readTurns(access, query))) {
    for (const turn of page) if (isImported(turn)) turns.set(turn.id, turn);
  }
  const present = {
    entries: stored.filter(isImported),
    aliases: await rows.findAliases(conversationId),
    usedIds: await rows.listUsedIds(conversationId),
    fixedUntil: isDriven ? stored.at(-1)?.createdAt : undefined,
  };
  const plan = planRows(present, wanted.messages, reading.round);

  const readUpTo =
    writer.reading?.lastRead ?? lastReadOf(await rows.listReadMarks(conversationId), stored, plan.successors);
  const lastRead = Object.fromEntries(
    Object.entries(readUpTo).map(([userId, id]) => [userId, plan.successors.get(id) ?? id]),
  );
  const batch = new OpBatch();
  const commit = (): Promise<void> => writer.commit(batch.take(), { ...reading, basis: UNSETTLED, lastRead });
  const write = async (op: ReadOp): Promise<void> => {
    batch.add(op);
    if (batch.isFull) await commit();
  };
  await commit();
  await rows.saveAliases(conversationId, plan.aliases);

  for (const turn of changedTurns(turns, wanted.turns, isDriven)) await write({ type: "turn.put", turn });
  for (const id of plan.removals) await write({ type: "message.delete", id });
  for await (const ops of plan.writes.size > 0 ? readAgain() : []) {
    for (const op of ops) {
      const id = op.type === "message.put" && plan.writes.get(op.message.id);
      if (id) await write({ ...forRow(op, id), isNew: op.isNew && !present.usedIds.has(id) });
    }
  }
  await commit();
  await rows.carryOver(conversationId, lastRead);
}

/** A mark is left where it is if moving it would pass an answer that is not the transcript's, and has not been read. */
function lastReadOf(
  marks: { userId: string; seq: number }[],
  stored: StoredEntry[],
  successors: Map<string, string>,
): Record<string, string> {
  const entries = marks.flatMap(({ userId, seq }) => {
    const last = stored.findLast((entry) => entry.seq <= seq && (successors.has(entry.id) || !isImported(entry)));
    const hasUnread = stored.some((entry) => entry.seq > seq && !isImported(entry));
    return last && !hasUnread ? [[userId, last.id]] : [];
  });
  return Object.fromEntries(entries);
}

/** A turn cannot be deleted. One that has no messages and no usage is shown nowhere, and may be overwritten later. */
function changedTurns(stored: Map<string, Turn>, wanted: TurnPatch[], isDriven: boolean): TurnPatch[] {
  const wantedIds = new Set(wanted.map(({ id }) => id));
  const emptied = [...stored.values()]
    .filter(({ id }) => !isDriven && !wantedIds.has(id))
    .map(
      ({ id, startedAt }): TurnPatch => ({ id, status: "cancelled", completedAt: startedAt, usage: null, error: null }),
    );
  const differs = (turn: TurnPatch): boolean =>
    !isDeepStrictEqual({ ...stored.get(turn.id), ...turn }, stored.get(turn.id));
  return [...wanted, ...emptied].filter(differs);
}
