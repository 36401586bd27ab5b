import * as z from "zod";
import { Id } from "../records.ts";
import { Nothing, OnHost, type Route } from "./route.ts";

/** The `reason` of an error that says only that a host cannot be asked now. */
export const HOST_AWAY = "host_away";

export const Host = z.object({
  id: Id,
  name: z.string(),
  online: z.boolean(),
  /** It is the one that this server starts. */
  local: z.boolean(),
  /** Null until it has connected with its current key. */
  lastHeardAt: z.string().nullable(),
  /** It runs an earlier Rejoin, or with earlier settings, than a new one would. */
  outdated: z.boolean(),
  /** Of the latest token that was made to pair it. */
  tokenExpiresAt: z.string().nullable(),
});
export type Host = z.infer<typeof Host>;

const OfHost = z.object({ hostId: Id });
const ServerRun = z.object({ runId: Id });

export const hostRoutes = {
  listHosts: {
    method: "GET",
    path: "/hosts",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ hosts: z.array(Host) }),
  },
  /** The token pairs one machine, once. Asking again for a name that has not been paired replaces its token. */
  addHost: {
    method: "POST",
    path: "/hosts",
    ownerOnly: true,
    input: z.object({ name: z.string().trim().min(1).max(100) }),
    reply: z.object({ host: Host, token: z.string(), url: z.string(), expiresIn: z.number() }),
  },
  removeHost: { method: "DELETE", path: "/hosts/:hostId", ownerOnly: true, input: OfHost, reply: Nothing },
  /** Ends all that runs in the server's own host, and starts a new one. */
  restartHost: { method: "POST", path: "/hosts/:hostId/restart", ownerOnly: true, input: OfHost, reply: Nothing },
  listFolders: {
    method: "GET",
    path: "/hosts/:hostId/folders",
    ownerOnly: true,
    input: OfHost.extend({ path: z.string().max(4096).optional() }),
    reply: z.object({
      path: z.string(),
      parent: z.string().nullable(),
      names: z.array(z.string()),
      hasMore: z.boolean(),
    }),
  },
  /** The workspace's files that best match a few letters, as paths below it. Those that git ignores are left out. */
  findFiles: {
    method: "GET",
    path: "/files",
    ownerOnly: true,
    input: OnHost.extend({ workspace: z.string().max(4096), q: z.string().max(500).default("") }),
    reply: z.object({ paths: z.array(z.string()) }),
  },
  /** All that a member is told of machines. */
  getReach: {
    method: "GET",
    path: "/conversations/:conversationId/reach",
    input: z.object({ conversationId: Id }),
    reply: z.object({ isAway: z.boolean() }),
  },
  /** The latest turns of the caller's conversations that a host's end cut short. */
  listInterruptedTurns: {
    method: "GET",
    path: "/interrupted-turns",
    input: Nothing,
    reply: z.object({ turns: z.array(z.object({ conversationId: Id, turnId: Id })) }),
  },
  /** `runId` differs after each start. */
  getServer: { method: "GET", path: "/server", ownerOnly: true, input: Nothing, reply: ServerRun },
  restartServer: { method: "POST", path: "/server/restart", ownerOnly: true, input: Nothing, reply: ServerRun },
} as const satisfies Record<string, Route>;
