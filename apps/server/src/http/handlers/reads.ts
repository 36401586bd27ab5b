import { briefOf, type Cursor, filterOf, messageFor, type Reader, turnFor } from "@rejoin/gateway";
import { GRANT_LIFETIME_S, RejoinError, Role, SNAPSHOT_HEADER } from "@rejoin/protocol";
import type { Page, Watermark } from "@rejoin/store";
import type { Call, Handlers } from "../handler.ts";

interface Start {
  cursor?: string;
  before?: number;
  after?: number;
  around?: string;
}

export const readHandlers = {
  async readMessages({ conversationId, limit, role, starred, brief, ...start }, call) {
    const { reader: granted, snapshot } = await readerOf(conversationId, call);
    const reader = { ...granted, roles: narrow(granted.roles, role) };
    const position = positionOf(starred ? "stars" : "messages", start, reader, snapshot, call);
    const { rows, ...page } = await call.store.readMessages(reader, {
      ...filterOf(reader),
      ...position,
      limit,
      around: start.around,
      // A message can be starred long after the watermark.
      ...(starred ? { starredBy: reader.userId } : { cutoff: snapshot?.cutoffs.messages }),
    });
    return {
      messages: rows.map((row) => messageFor(reader, brief ? briefOf(row) : row)),
      cursor: cursorAfter(page, position, reader, call),
      ...page,
    };
  },

  async readTurns({ conversationId, limit, ...start }, call) {
    const { reader, snapshot } = await readerOf(conversationId, call);
    const position = positionOf("turns", start, reader, snapshot, call);
    const { rows, ...page } = await call.store.readTurns(reader, {
      ...position,
      limit,
      cutoff: snapshot?.cutoffs.turns,
    });
    return {
      turns: rows.map((row) => turnFor(reader, row)),
      cursor: cursorAfter(page, position, reader, call),
      ...page,
    };
  },

  /** The same tokens with a later expiry, so the cutoff and the query are kept. */
  async renewContinuation({ cursor: token, snapshotGrant }, { store, grants, userId }) {
    const { reader, claims: snapshot } = grants.verify("snapshot", snapshotGrant, { userId });
    const { conversationId, plugin } = reader;
    const cursor = token ? grants.verify("cursor", token, { userId, conversationId, plugin }) : null;
    if (cursor) assertSameSnapshot(cursor.claims, snapshot);
    await store.plugins.assertCurrent(plugin);
    await store.getConversation(reader);
    return {
      cursor: cursor && grants.mint("cursor", cursor.reader, cursor.claims),
      snapshotGrant: grants.mint("snapshot", reader, snapshot),
      expiresIn: GRANT_LIFETIME_S,
    };
  },
} satisfies Partial<Handlers>;

/** The caller as they are, or as the subscription whose snapshot grant they sent. */
async function readerOf(conversationId: string, call: Call): Promise<{ reader: Reader; snapshot: Watermark | null }> {
  const access = { conversationId, userId: call.userId };
  const token = call.http.req.header(SNAPSHOT_HEADER);
  if (token === undefined) return { reader: { ...access, roles: null, plugin: null }, snapshot: null };
  const { reader, claims } = call.grants.verify("snapshot", token, access);
  await call.store.plugins.assertCurrent(reader.plugin);
  return { reader, snapshot: claims };
}

/** A query can narrow its subscription's filter, and never widen it. */
function narrow(granted: Role[] | null, asked: Role[] | undefined): Role[] | null {
  return asked ? (granted ?? Role.options).filter((role) => asked.includes(role)) : granted;
}

function positionOf(
  of: Cursor["of"],
  start: Start,
  reader: Reader,
  snapshot: Watermark | null,
  { grants }: Call,
): Cursor {
  const given = Object.keys(start);
  if (given.length > 1) throw new RejoinError("invalid_query", `Give only one of ${given.join(" and ")}.`);
  if (start.cursor === undefined)
    return { of, before: start.before, after: start.after, watermark: snapshot?.watermark };

  const { claims } = grants.verify("cursor", start.cursor, reader);
  if (claims.of !== of)
    throw new RejoinError("invalid_query", "The cursor is another query's.", { reason: "mismatched" });
  assertSameSnapshot(claims, snapshot);
  return claims;
}

function assertSameSnapshot({ watermark }: Cursor, snapshot: Watermark | null): void {
  if (watermark === snapshot?.watermark) return;
  throw new RejoinError("invalid_query", "The cursor belongs to another snapshot.", { reason: "mismatched" });
}

function cursorAfter(
  page: Omit<Page<unknown>, "rows">,
  position: Cursor,
  reader: Reader,
  { grants }: Call,
): string | null {
  if (!page.hasMore) return null;
  const next = position.after === undefined ? { before: page.range.from } : { after: page.range.to };
  return grants.mint("cursor", reader, { ...position, ...next });
}
