import { sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { arrayOf, selectAll } from "../database/bulk.ts";
import type { Db } from "../database/database.ts";
import { currentEpoch } from "../epochs.ts";
import type { Hints } from "../hints.ts";
import { conversations, pieces, producers } from "../schema.ts";
import type { Difference } from "./difference.ts";
import type { Draft, DraftState } from "./draft.ts";
import type { Mutation } from "./mutation.ts";

const MAX_STREAMS = 20_000;
/** Of one conversation. Past this, what an earlier commit loaded is forgotten. */
const MAX_KEPT_ROWS = 100;

/**
 * Conversations with a streaming message, as this process's last commit left them, less their text. An append to one
 * is decided here with no read, and saved only if nobody else has written to it since.
 */
export class Streams {
  readonly #states = new LRUCache<string, DraftState>({ max: MAX_STREAMS });

  /** Its conversation's state, if that has all which the mutation needs. */
  stateFor({ conversationId, needs, appendsOnly }: Mutation<unknown>): DraftState | undefined {
    const state = appendsOnly ? this.#states.get(conversationId) : undefined;
    const hasAll = (rows: Map<string, unknown>, ids: string[] = []): boolean => ids.every((id) => rows.has(id));
    const isEnough =
      state &&
      hasAll(state.messages, needs.messageSizes) &&
      hasAll(state.turns, needs.turns) &&
      hasAll(state.producers, needs.producers);
    return isEnough ? state : undefined;
  }

  /** Takes over a draft that has been committed. */
  remember({ before, after }: Draft): void {
    const { id, version } = before.conversation;
    const old = this.#states.get(id);
    const isUnbroken = old && old !== before && old.conversation.version === version && old.epoch === before.epoch;
    if (isUnbroken && old.messages.size + old.turns.size + old.producers.size < MAX_KEPT_ROWS) {
      addMissing(after.messages, old.messages);
      addMissing(after.turns, old.turns);
      addMissing(after.producers, old.producers);
    }
    for (const [key, { row, piece }] of after.messages) {
      if (row.status !== "streaming") after.messages.delete(key);
      else after.messages.set(key, { row: { ...row, ...piece, text: "", data: null }, whole: false, piece: null });
    }
    if (after.messages.size > 0 && !after.conversation.deleted) this.#states.set(id, after);
    else this.#states.delete(id);
  }
}

function addMissing<Row>(rows: Map<string, Row>, older: Map<string, Row>): void {
  for (const [key, row] of older) if (!rows.has(key)) rows.set(key, row);
}

/** Saves appends in one statement, which is a transaction by itself. Gives the conversations that were as expected. */
export async function saveAppends(db: Db, differences: Difference[], hints: Hints): Promise<Set<string>> {
  const ids = differences.map(({ conversation }) => conversation.id);
  const expected = [
    arrayOf(conversations.id, ids),
    arrayOf(
      conversations.version,
      differences.map(({ before }) => before.version),
    ),
    arrayOf(
      conversations.version,
      differences.map(({ epoch }) => epoch),
    ),
    arrayOf(
      conversations.head,
      differences.map(({ conversation }) => conversation.head),
    ),
  ];
  const [result] = await db.execute<{ saved: string[] | null }>(sql`
    with locked as materialized (
      select id, version from conversations where id = any(${arrayOf(conversations.id, ids)}) order by id for update
    ), moved as (
      update conversations set head = expected.head, version = expected.version + 1
      from unnest(${sql.join(expected, sql`, `)}) as expected (id, version, epoch, head)
      join locked using (id, version)
      where conversations.id = expected.id and expected.epoch = (select ${currentEpoch})
      returning conversations.id
    ), appended as (
      insert into pieces select * from (${selectAll(
        pieces,
        differences.flatMap((one) => one.pieces),
      )}) as piece
      where conversation_id in (select id from moved)
    ), counted as (
      update producers set n = producer.n
      from (${selectAll(
        producers,
        differences.flatMap((one) => one.producers),
      )}) as producer
      where (producers.conversation_id, producers.id) = (producer.conversation_id, producer.id)
        and producer.conversation_id in (select id from moved)
    )
    select to_json(array_agg(id)) as saved, ${hints.notify({ appended: ids })} from moved`);
  return new Set(result?.saved);
}
