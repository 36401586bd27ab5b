import type { Change, FeedQuery, Message, Role, Turn } from "@rejoin/protocol";
import { applyToMessages, applyToTurns, type RowWindow } from "../row-window.ts";

/** All that it takes to read a view's next page. The cutoff and the query are sealed in the tokens. */
export interface Continuation {
  /** Null on the last page, and until a page has been read under this snapshot. */
  cursor: string | null;
  snapshotGrant: string;
  renewAt: number;
  expiresAt: number;
  /** Goes up whenever the continuation is replaced, so that a late reply cannot put back an older one. */
  revision: number;
}

/** One of a panel's feeds, as the host holds it. */
export interface View {
  query: FeedQuery;
  window: RowWindow<Message | Turn>;
  continuation: Continuation;
}

/** A panel's views, by the key that it gave each feed. */
export type Views = ReadonlyMap<string, View>;

const PANEL_ROLES: Role[] = ["user", "assistant", "tool"];

/** The narrowest filter that serves all the queries, so that a prompts-only panel hears nothing of answers. */
export function rolesOf(queries: FeedQuery[]): Role[] {
  return PANEL_ROLES.filter((role) =>
    queries.some(({ of, roles }) => of !== "turns" && (roles?.includes(role) ?? true)),
  );
}

/** Null means that an append does not fit. `subscribed` is the filter of the subscription that the changes came on. */
export function applyToView(view: View, changes: readonly Change[], subscribed: Role[]): View | null {
  const window =
    view.query.of === "turns"
      ? applyToTurns(view.window as RowWindow<Turn>, changes)
      : applyToMessages(view.window as RowWindow<Message>, changes, admission(view, subscribed));
  return window === view.window ? view : window && { ...view, window };
}

function admission({ query, window }: View, subscribed: Role[]): ((message: Message) => boolean) | undefined {
  // Stars come and go by being read again. Changes only keep current those that are held.
  if (query.of === "stars") return ({ id }) => window.rows.some((row) => row.id === id);
  const roles = rolesOf([query]);
  return roles.length < subscribed.length ? ({ role }) => roles.includes(role) : undefined;
}
