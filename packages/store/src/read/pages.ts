import { type Message, type Range, RejoinError, type Role, type Turn } from "@rejoin/protocol";
import { and, asc, between, desc, eq, inArray, not, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { toMessage, toTurn } from "../records.ts";
import { type Author, messages, stars, turns } from "../schema.ts";
import { findAliases } from "../transcripts/imported-rows.ts";
import { type Access, findConversation } from "./conversations.ts";
import { current, lastPiece, selectCurrentMessages } from "./current-messages.ts";

/** A page ends with the first message that takes it past this size. */
const PAGE_BYTES = 2 * 1024 * 1024;

export interface PageQuery {
  limit: number;
  /** Ordinals, exclusive. With neither, the page is the newest. */
  before?: number;
  after?: number;
  /** The last ordinal that the reader may see. */
  cutoff?: number;
}

export interface MessageQuery extends PageQuery {
  /** A message's id. */
  around?: string;
  roles?: Role[];
  kinds?: string[];
  authors?: Author[];
  starredBy?: string;
}

export interface Page<Row> {
  rows: Row[];
  /** More lie beyond the range: newer ones for a query with `after`, and otherwise older. */
  hasMore: boolean;
  range: Range;
  asOf: number;
}

interface Candidate {
  ordinal: number;
  bytes: number;
}
type Scan = (within: Range, order: typeof asc, limit: number) => Promise<Candidate[]>;
type Extent = Pick<Page<never>, "range" | "hasMore">;

/** Run it in a snapshot. */
export async function readMessages(db: Db, access: Access, query: MessageQuery): Promise<Page<Message>> {
  const conversation = await findConversation(db, access);
  const last = Math.min(conversation.lastMessageOrdinal, query.cutoff ?? Number.POSITIVE_INFINITY);
  const visibleIn = ({ from, to }: Range): SQL | undefined =>
    and(
      eq(messages.conversationId, conversation.id),
      between(messages.ordinal, from, to),
      not(messages.deleted),
      query.roles && inArray(messages.role, query.roles),
      query.authors && inArray(messages.author, query.authors),
      query.kinds && inArray(messages.kind, query.kinds),
      query.starredBy === undefined
        ? undefined
        : inArray(messages.id, starredIds(db, conversation.id, query.starredBy)),
    );
  const scan: Scan = (within, order, limit) =>
    db
      .select({ ordinal: messages.ordinal, bytes: current.bytes })
      .from(messages)
      .leftJoinLateral(lastPiece, sql`true`)
      .where(visibleIn(within))
      .orderBy(order(messages.ordinal))
      .limit(limit);

  let extent: Extent;
  if (query.around === undefined) {
    extent = await measure(scan, last, query);
  } else {
    const moved = await findAliases(db, conversation.id, [query.around]);
    const [centre] = await db
      .select({ ordinal: messages.ordinal })
      .from(messages)
      .where(and(visibleIn({ from: 1, to: last }), inArray(messages.id, [query.around, ...moved.values()])))
      .orderBy(desc(eq(messages.id, query.around)));
    if (!centre) throw new RejoinError("not_found", `There is no message "${query.around}".`);
    extent = await measureAround(scan, last, centre.ordinal, query.limit);
  }
  const rows = await selectCurrentMessages(db, visibleIn(extent.range));
  return { ...extent, rows: rows.map(toMessage), asOf: conversation.head };
}

/** Run it in a snapshot. */
export async function readTurns(db: Db, access: Access, query: PageQuery): Promise<Page<Turn>> {
  const conversation = await findConversation(db, access);
  const inRange = ({ from, to }: Range): SQL | undefined =>
    and(eq(turns.conversationId, conversation.id), between(turns.ordinal, from, to));
  const scan: Scan = (within, order, limit) =>
    db
      .select({ ordinal: turns.ordinal, bytes: sql<number>`0` })
      .from(turns)
      .where(inRange(within))
      .orderBy(order(turns.ordinal))
      .limit(limit);
  const extent = await measure(
    scan,
    Math.min(conversation.lastTurnOrdinal, query.cutoff ?? Number.POSITIVE_INFINITY),
    query,
  );
  const rows = await db.select().from(turns).where(inRange(extent.range)).orderBy(turns.ordinal);
  return { ...extent, rows: rows.map(toTurn), asOf: conversation.head };
}

function starredIds(db: Db, conversationId: string, userId: string): SQLWrapper {
  const theirs = and(eq(stars.conversationId, conversationId), eq(stars.userId, userId));
  return db.select({ id: stars.messageId }).from(stars).where(theirs);
}

/** Decides which ordinals a page covers, from sizes alone, before any text is read. */
async function measure(scan: Scan, last: number, { limit, before, after }: PageQuery): Promise<Extent> {
  const forwards = after !== undefined;
  const within = { from: (after ?? 0) + 1, to: before === undefined ? last : Math.max(0, Math.min(last, before - 1)) };
  const candidates = await scan(within, forwards ? asc : desc, limit + 1);

  let bytes = 0;
  for (const [index, candidate] of candidates.slice(0, -1).entries()) {
    bytes += candidate.bytes;
    if (index + 1 < limit && bytes < PAGE_BYTES) continue;
    return { range: { ...within, [forwards ? "to" : "from"]: candidate.ordinal }, hasMore: true };
  }
  return { range: within, hasMore: false };
}

async function measureAround(scan: Scan, last: number, centre: number, limit: number): Promise<Extent> {
  const newerRows = Math.floor((limit - 1) / 2);
  const older = await measure(scan, last, { limit: limit - newerRows, before: centre + 1 });
  if (newerRows === 0) return older;
  const newer = await measure(scan, last, { limit: newerRows, after: centre });
  return { range: { from: older.range.from, to: newer.range.to }, hasMore: older.hasMore };
}
