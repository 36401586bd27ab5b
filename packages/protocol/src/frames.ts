import * as z from "zod";
import { choices } from "./choices.ts";
import { WireError } from "./errors.ts";
import { MAX_FOLLOWED_ROWS } from "./limits.ts";
import { Write } from "./ops.ts";
import { Id, JsonObject, Natural, Role } from "./records.ts";

/** A name that the client chooses for a subscription or a write. */
export const Label = z.string().max(256);

/** What has no positions of its own. The server knows only when one may have changed. */
export const WATCHED_LISTS = [
  "conversations",
  "stars",
  "plugins",
  "accounts",
  "imports",
  "agents",
  "panes",
  "hosts",
] as const;
export type WatchedList = (typeof WATCHED_LISTS)[number];

export const ClientFrame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("subscribe"),
    sub: Label,
    conversationId: Id,
    resumeGrant: z.string().optional(),
    /** The last position applied, when that is past the grant's. */
    after: Natural.optional(),
    /** The highest `asOf` read, when that is further still. */
    seen: Natural.optional(),
    /** The `mark` of the subscription whose rows are held. With no grant that is good, delivery can start at `after`. */
    mark: Label.optional(),
    /** The mark is of no use if the conversation has a message past this ordinal. */
    maxOrdinal: Natural.optional(),
    /** Messages come without their large parts. */
    brief: z.boolean().optional(),
    /** A large frame may come as several `part` frames. */
    inParts: z.boolean().optional(),
    binding: z.string().optional(),
    roles: choices(Role).optional(),
  }),
  z.object({ type: z.literal("ack"), sub: Label, seq: Natural, resumeGrant: z.string() }),
  z.object({ type: z.literal("unsubscribe"), sub: Label }),
  Write.extend({ type: z.literal("write"), id: Label, conversationId: Id }),
  z.object({ type: z.literal("watch"), lists: choices(z.enum(WATCHED_LISTS)).optional() }),
  z.object({
    type: z.literal("follow"),
    id: Label,
    route: Label,
    input: JsonObject,
    /** How many conversations to list, in place of the `limit` of one page. */
    rows: z.int().min(1).max(MAX_FOLLOWED_ROWS).optional(),
    /** With spaces between, the digests of the fields and then of each row that the reader holds. */
    held: z
      .string()
      .max(15 * (MAX_FOLLOWED_ROWS + 1))
      .default(""),
  }),
  z.object({ type: z.literal("unfollow"), id: Label }),
  z.object({ type: z.literal("ping") }),
]);
export type ClientFrame<Type = string> = Extract<z.infer<typeof ClientFrame>, { type: Type }>;

export const ServerFrame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("subscribed"),
    sub: Label,
    disposition: z.enum(["fresh", "replay", "replaced"]),
    reason: z.string().optional(),
    /** It is no replay, but its changes follow on from the rows that are held. */
    changesOnly: z.boolean().optional(),
    /** Names this database's history, as far as the cursor. It never expires, and allows nothing. */
    mark: z.string().optional(),
    cursor: Natural,
    watermark: Natural,
    resumeGrant: z.string(),
    snapshotGrant: z.string(),
    expiresIn: z.number(),
  }),
  // Covers (from, to] completely. `readChanges` checks the changes, so that a bad one can be traced to its `sub`.
  z.object({
    type: z.literal("changes"),
    sub: Label,
    from: Natural,
    to: Natural,
    changes: z.array(z.unknown()),
    /** A new epoch begins at this position. What was read from there on, before this frame came, may have been lost. */
    epochStart: Natural.optional(),
    /** Given when the frame stops short of it. Rows that changed again later are left out, so `to` is not current. */
    head: Natural.optional(),
  }),
  // Joined, the texts are one frame. A browser says nothing of a frame until all of it has come, which can look like silence.
  z.object({ type: z.literal("part"), text: z.string(), isLast: z.boolean() }),
  z.object({ type: z.literal("acked"), sub: Label, seq: Natural, resumeGrant: z.string(), expiresIn: z.number() }),
  z.object({ type: z.literal("written"), id: Label, seq: Natural }),
  z.object({ type: z.literal("heads"), heads: z.record(z.string(), Natural) }),
  // After `watch`, and with each heartbeat. A list may have changed whenever its revision differs from the last one.
  z.object({
    type: z.literal("revisions"),
    revisions: z.record(z.string(), z.string()),
    /** Why the server can store nothing, for as long as that is so. */
    cannotSave: z.string().optional(),
  }),
  z.object({
    type: z.literal("followed"),
    id: Label,
    /** Those that have changed. With `areAllFields`, there are no others. */
    fields: JsonObject.optional(),
    areAllFields: z.boolean().optional(),
    /** Each is its place among the rows held, that and what has changed in it, or the whole row. */
    rows: z.array(z.union([Natural, z.tuple([Natural, JsonObject]), JsonObject])).optional(),
  }),
  z.object({ type: z.literal("removed"), sub: Label }),
  z.object({ type: z.literal("error"), sub: Label.optional(), id: Label.optional(), error: WireError }),
]);
export type ServerFrame<Type = string> = Extract<z.infer<typeof ServerFrame>, { type: Type }>;

export const CLOSE_NORMAL = 1000;
/** The server is stopping, or cannot serve this socket just now. */
export const CLOSE_GOING_AWAY = 1001;
/** Too many of its user's bytes are arriving at once. */
export const CLOSE_TRY_AGAIN_LATER = 1013;
/** The socket's credential is no longer valid. After any other close code, a client reconnects. */
export const CLOSE_UNAUTHENTICATED = 4401;
/** A conversation's token has run out. */
export const CLOSE_TOKEN_EXPIRED = 4408;

/** A browser cannot set headers on a websocket, so it offers both of these, the second followed by its token. */
export const SUBPROTOCOL = "rejoin.v1";
export const BEARER_SUBPROTOCOL_PREFIX = "bearer.";
