import * as z from "zod";
import { choices } from "./choices.ts";
import { WireError } from "./errors.ts";
import { Write } from "./ops.ts";
import { Id, Natural, Role } from "./records.ts";

/** A name that the client chooses for a subscription or a write. */
export const Label = z.string().max(256);

/** What is not delivered change by change, but read again when the server says so. */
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
    binding: z.string().optional(),
    roles: choices(Role).optional(),
  }),
  z.object({ type: z.literal("ack"), sub: Label, seq: Natural, resumeGrant: z.string() }),
  z.object({ type: z.literal("unsubscribe"), sub: Label }),
  Write.extend({ type: z.literal("write"), id: Label, conversationId: Id }),
  z.object({ type: z.literal("watch") }),
  z.object({ type: z.literal("ping") }),
]);
export type ClientFrame<Type = string> = Extract<z.infer<typeof ClientFrame>, { type: Type }>;

export const ServerFrame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("subscribed"),
    sub: Label,
    disposition: z.enum(["fresh", "replay", "replaced"]),
    reason: z.string().optional(),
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
  z.object({ type: z.literal("removed"), sub: Label }),
  z.object({ type: z.literal("error"), sub: Label.optional(), id: Label.optional(), error: WireError }),
]);
export type ServerFrame<Type = string> = Extract<z.infer<typeof ServerFrame>, { type: Type }>;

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
