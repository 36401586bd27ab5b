// A panel's rows, kept so that a later visit asks only for what has changed. They are shown once the server has answered.
import { DEFAULT_PAGE_ROWS, type FeedQuery, Message, Natural, Turn } from "@rejoin/protocol";
import * as z from "zod";
import type { Held } from "../barrier.ts";
import { CopyPosition, newestThatFit } from "../copies.ts";
import { toWindow, windowStart } from "../row-window.ts";
import type { Continuation, View, Views } from "./view.ts";

/** The subscription that confirms a copy brings a grant. */
const NO_GRANT: Continuation = { cursor: null, snapshotGrant: "", renewAt: 0, expiresAt: 0, revision: 0 };

const PanelCopy = z.object({
  purpose: z.string(),
  position: CopyPosition,
  views: z.array(z.object({ rows: z.array(z.union([Message, Turn])), from: Natural, hasOlder: z.boolean() })),
});
export type PanelCopy = z.infer<typeof PanelCopy>;

/** A copy serves only a scope that reads the very same things. */
export interface Purpose {
  conversationId: string;
  generation: number;
  queries: ReadonlyMap<string, FeedQuery>;
}

const describe = ({ conversationId, generation, queries }: Purpose): string =>
  JSON.stringify([conversationId, generation, ...queries]);

export function copyOfViews(purpose: Purpose, views: Views, held: Held | null): PanelCopy | null {
  const windows = [...purpose.queries.keys()].flatMap((key) => views.get(key)?.window ?? []);
  if (!held?.mark || windows.length < purpose.queries.size) return null;
  return {
    purpose: describe(purpose),
    position: { ...held, mark: held.mark },
    views: windows.map((window) => {
      const rows = newestThatFit(window.rows);
      const cutAt = rows.length < window.rows.length ? rows[0]?.ordinal : undefined;
      return { rows, from: cutAt ?? windowStart(window), hasOlder: cutAt !== undefined || window.hasOlder };
    }),
  };
}

/** Null if what was stored cannot be read as a copy, or was made for other feeds. */
export function readPanelCopy(stored: unknown, purpose: Purpose): { views: Views; position: Held } | null {
  const { data: copy } = PanelCopy.safeParse(stored);
  if (copy?.purpose !== describe(purpose)) return null;
  const queries = [...purpose.queries];
  const views = copy.views.map(({ rows, from, hasOlder }, index): [string, View] => {
    const [key, query] = queries[index] as [string, FeedQuery];
    const window = toWindow(rows, {
      range: { from, to: rows.at(-1)?.ordinal ?? from - 1 },
      asOf: 0,
      hasMore: hasOlder,
    });
    return [key, { query, window, continuation: NO_GRANT }];
  });
  return { views: new Map(views), position: copy.position };
}

/** Once the conversation has more messages than this, a new first page costs less than mending the copy. */
export function maxOrdinalOf(views: Views): number | undefined {
  const ofAnswers = [...views.values()].filter(
    ({ query }) => query.of === "messages" && (query.roles?.some((role) => role !== "user") ?? true),
  );
  const newest = ofAnswers.map(({ window }) => window.rows.at(-1)?.ordinal ?? 0);
  return newest.length > 0 ? Math.max(...newest) + 2 * DEFAULT_PAGE_ROWS : undefined;
}
