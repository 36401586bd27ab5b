// What a panel and the page that hosts it say to each other. The panel is not trusted, so only its side has schemas.
import * as z from "zod";
import type { WireError } from "./errors.ts";
import { DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS } from "./limits.ts";
import { Id, type Message, Role, type Turn } from "./records.ts";

export const FeedQuery = z.object({
  of: z.enum(["messages", "turns", "stars"]),
  roles: z.array(Role).min(1).max(8).optional(),
  pageSize: z.int().min(1).max(MAX_PAGE_ROWS).default(DEFAULT_PAGE_ROWS),
});
export type FeedQuery = z.infer<typeof FeedQuery>;

export interface FeedStatus {
  /** A read is under way. Whatever is already loaded stays. */
  loading: boolean;
  /** The first read has ended, so an empty list means that there is nothing. */
  hydrated: boolean;
  /** There are older rows to load. */
  hasMore: boolean;
  error: WireError | null;
  /** The conversation, access to it or the plugin has gone. The rows stay, and nothing more will come. */
  removed: boolean;
}

export type ThemeColor = "page" | "raised" | "tint" | "line" | "ink" | "muted" | "accent" | "warn" | "danger";

export interface Theme {
  mode: "light" | "dark";
  colors: Record<ThemeColor, string>;
  /** A value for `font-family`. */
  font: string;
}

const FeedKey = z.string().max(256);

export const PanelCall = z.discriminatedUnion("method", [
  z.object({ method: z.literal("loadMore"), feed: FeedKey }),
  z.object({ method: z.literal("retry") }),
  z.object({ method: z.literal("openMessage"), messageId: Id }),
  z.object({ method: z.literal("setStarred"), messageId: Id, starred: z.boolean() }),
  z.object({ method: z.literal("changedFiles"), turnId: Id }),
  z.object({ method: z.literal("readStorage") }),
  z.object({ method: z.literal("writeStorage"), key: z.string(), value: z.unknown().optional() }),
]);
export type PanelCall = z.infer<typeof PanelCall>;

export const FromPanel = z.discriminatedUnion("type", [
  // Every feed that the panel now wants, so that those of one render share one subscription.
  z.object({ type: z.literal("watch"), feeds: z.array(z.tuple([FeedKey, z.unknown()])) }),
  z.object({ type: z.literal("call"), id: z.int(), call: z.unknown() }),
]);
export type FromPanel = z.infer<typeof FromPanel>;

export type ToPanel =
  /** Only the rows that differ from those last sent. */
  | { type: "feed"; feed: string; status: FeedStatus; put: (Message | Turn)[]; dropped: string[] }
  | { type: "theme"; theme: Theme }
  | { type: "result"; id: number; value?: unknown; error?: WireError };

/** What passes between the windows. The panel's page says that it has loaded, its SDK says hello, and the welcome carries the port. */
export type Handshake = "rejoin:loaded" | "rejoin:hello" | "rejoin:welcome";
