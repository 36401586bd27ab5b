// What a server asks of a host. A late answer to any of these would be worthless, so none waits for a host that is
// away. Whatever must reach a host in the end, such as a prompt or a Stop, goes in its `Orders` instead.
import { CodingAgent, CustomAgent, Id, Offer, Project, routes, SessionStatus } from "@rejoin/protocol";
import * as z from "zod";
import { type CallTable, Done, InConversation, type Input, Nothing, type Reply } from "./calls.ts";
import { checkpointHostCalls } from "./checkpoint-calls.ts";

/** The agents that every host knows how to find. */
export const PRESET_IDS = ["claude", "codex", "gemini", "opencode"] as const;

export const SessionAction = z.enum(["restore", "reseed", "acceptDamage", "release", "applyOptions"]);
export type SessionAction = z.infer<typeof SessionAction>;

/** `path` has its links resolved, as far as it exists. */
export const Folder = z.object({ path: z.string(), exists: z.boolean(), isForbidden: z.boolean() });
export type Folder = z.infer<typeof Folder>;

export const hostCalls = {
  /** Answers once its pins are running, and the server has the endings that were waiting for it. */
  catchUp: { input: Nothing, reply: Done },

  listAgents: { input: Nothing, reply: z.array(CodingAgent) },
  installAdapter: { input: z.object({ agentId: Id }), reply: Done },
  askOffer: { input: z.object({ agentId: Id, custom: CustomAgent.nullable() }), reply: Offer },
  /** Does `action` first, if one is given. The reply has an offer only while the agent is running. */
  checkSession: {
    input: InConversation.extend({ action: SessionAction.optional() }),
    reply: SessionStatus.extend({ offer: Offer.optional() }),
  },
  /** The conversation has been deleted. With `keepsFiles` it is only in the trash, and may yet come back. */
  endAgent: { input: InConversation.extend({ keepsFiles: z.boolean() }), reply: Done },

  /** In the order of `paths`, which are full ones. */
  findFolders: { input: z.object({ paths: z.array(z.string()) }), reply: z.array(Folder) },
  listFolders: { input: z.object({ path: z.string() }), reply: routes.listFolders.reply },
  findFiles: { input: z.object({ workspace: z.string(), q: z.string() }), reply: routes.findFiles.reply },
  /** Null outside a repository. Git can run what a folder's settings name, so changes are looked for only if `isTrusted`. */
  describeCheckout: {
    input: z.object({ path: z.string(), isTrusted: z.boolean() }),
    reply: z.object({ commit: z.string(), hasChanges: z.boolean().nullable() }).nullable(),
  },
  findProject: { input: z.object({ path: z.string() }), reply: Project.nullable() },

  openPane: {
    input: routes.openPane.input.extend({ workspace: z.string().nullable() }),
    reply: z.object({ paneId: Id }),
  },
  /** Answers once its shell has gone. */
  stopPane: { input: z.object({ paneId: Id }), reply: Done },
  isPaneToken: { input: z.object({ paneId: Id, token: z.string() }), reply: z.boolean() },

  restoreTranscript: routes.restoreTranscript,
  restoreAll: {
    input: z.object({ gone: z.array(z.object({ id: Id, title: z.string() })) }),
    reply: routes.restoreAll.reply,
  },
  repairTranscript: routes.repairTranscript,
  undoRepair: { input: routes.undoRepair.input.extend({ sessionId: z.string().nullable() }), reply: Done },

  ...checkpointHostCalls,

  /** Has it quit, now or once nothing runs in it. Whoever started it starts another. */
  retire: { input: z.object({ when: z.enum(["now", "idle"]) }), reply: Done },
} as const satisfies CallTable;

export type HostCalls = typeof hostCalls;
export type HostCall = keyof HostCalls;
export type HostInput<Name extends HostCall> = Input<HostCalls, Name>;
export type HostReply<Name extends HostCall> = Reply<HostCalls, Name>;
