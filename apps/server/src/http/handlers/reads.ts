import type { PagePosition } from "@rejoin/gateway";
import { RejoinError, type Role, SNAPSHOT_HEADER } from "@rejoin/protocol";
import type { Page } from "@rejoin/store";
import type { Handlers } from "../handler.ts";

export const readHandlers = {
  async readMessages({ conversationId, limit, role, ...start }, { store, grants, userId, http }) {
    assertOneStart(start);
    const access = { conversationId, userId };
    const snapshotGrant = http.req.header(SNAPSHOT_HEADER);
    const snapshot = snapshotGrant === undefined ? null : grants.verify("snapshot", snapshotGrant, access);
    const reader = { ...access, roles: narrow(snapshot?.roles ?? null, role) };

    let position: PagePosition = { ...start, cutoff: snapshot?.cutoff };
    if (start.cursor !== undefined) {
      position = grants.verify("messageCursor", start.cursor, reader);
      if (position.cutoff !== snapshot?.cutoff) {
        throw new RejoinError("invalid_query", "The cursor belongs to another snapshot.", { reason: "mismatched" });
      }
    }
    const query = { ...position, limit, around: start.around, roles: reader.roles ?? undefined };
    const { rows, ...page } = await store.readMessages(access, query);
    const cursor = page.hasMore ? grants.mint("messageCursor", reader, nextPosition(position, page)) : null;
    return { messages: rows, cursor, ...page };
  },

  async readTurns({ conversationId, limit, ...start }, { store, grants, userId }) {
    assertOneStart(start);
    const reader = { conversationId, userId, roles: null };
    const position = start.cursor === undefined ? start : grants.verify("turnCursor", start.cursor, reader);
    const { rows, ...page } = await store.readTurns(reader, { ...position, limit });
    const cursor = page.hasMore ? grants.mint("turnCursor", reader, nextPosition(position, page)) : null;
    return { turns: rows, cursor, ...page };
  },
} satisfies Partial<Handlers>;

function assertOneStart(start: object): void {
  const given = Object.keys(start);
  if (given.length > 1) throw new RejoinError("invalid_query", `Give only one of ${given.join(" and ")}.`);
}

/** A query can narrow its subscription's filter, and never widen it. */
function narrow(granted: Role[] | null, asked: Role | undefined): Role[] | null {
  if (!asked) return granted;
  return !granted || granted.includes(asked) ? [asked] : [];
}

function nextPosition({ after, cutoff }: PagePosition, { range }: Pick<Page<unknown>, "range">): PagePosition {
  return after === undefined ? { before: range.from, cutoff } : { after: range.to, cutoff };
}
