import * as z from "zod";
import { Offer } from "../controls.ts";
import { FormValues } from "../message-data.ts";
import { Id } from "../records.ts";
import { InConversation, Nothing, OnHost, type Route } from "./route.ts";

export const CodingAgent = z.object({
  id: Id,
  label: z.string(),
  state: z.enum(["ready", "missing", "needsAdapter", "installing"]),
  /** What it runs or, unless it is ready, what to do. */
  detail: z.string(),
  /** Null for a preset. */
  command: z.string().nullable(),
});
export type CodingAgent = z.infer<typeof CodingAgent>;

export const CustomAgent = z.object({
  label: z.string().trim().min(1, "must name the agent").max(100),
  /** For a POSIX shell. */
  command: z
    .string()
    .trim()
    .regex(/^[^\0]+$/, "must be a command")
    .max(4096),
});
export type CustomAgent = z.infer<typeof CustomAgent>;

export const Probe = z.object({ existence: z.enum(["present", "absent", "indeterminate"]), detail: z.string() });
export type Probe = z.infer<typeof Probe>;

/** Why a prompt would fail now. */
export const Obstacle = z.object({
  reason: z.enum(["agent", "workspace", "elsewhere", "lost", "unloadable", "damaged"]),
  message: z.string(),
  remedy: z.enum(["install", "restore", "seed", "repair"]).nullable(),
});
export type Obstacle = z.infer<typeof Obstacle>;

export const SessionStatus = z.object({
  agent: Id,
  /** The agent's process. Null if none is running. `background` is between turns, while a command of its goes on. */
  process: z.enum(["working", "background", "idle"]).nullable(),
  /** Null while the agent is working, and if it has no session yet. */
  probe: Probe.nullable(),
  obstacle: Obstacle.nullable(),
  /** Set, to its name, if the host that alone knows the rest cannot be asked. */
  otherHost: z.string().optional(),
});
export type SessionStatus = z.infer<typeof SessionStatus>;

export const SessionView = SessionStatus.extend(Offer.shape);
export type SessionView = z.infer<typeof SessionView>;

const OfAgent = z.object({ agentId: Id });
const sessionRoute = { ownerOnly: true, input: InConversation, reply: SessionView } as const;
const offerRoute = {
  path: "/coding-agents/:agentId/offer",
  ownerOnly: true,
  input: OfAgent.extend(OnHost.shape),
  reply: Offer,
} as const;

export const codingAgentRoutes = {
  listCodingAgents: {
    method: "GET",
    path: "/coding-agents",
    ownerOnly: true,
    input: OnHost,
    /** The host's usual workspace comes first, and then those of its recent conversations. */
    reply: z.object({ agents: z.array(CodingAgent), workspaces: z.array(z.string()) }),
  },
  /** With a preset's id, it takes that preset's place. */
  putCustomAgent: {
    method: "PUT",
    path: "/coding-agents/:agentId",
    ownerOnly: true,
    input: OfAgent.extend(CustomAgent.shape),
    reply: Nothing,
  },
  removeCustomAgent: {
    method: "DELETE",
    path: "/coding-agents/:agentId",
    ownerOnly: true,
    input: OfAgent,
    reply: Nothing,
  },
  /** Answers at once. The list says how it goes. */
  installAdapter: {
    method: "POST",
    path: "/coding-agents/:agentId/adapter",
    ownerOnly: true,
    input: OfAgent.extend(OnHost.shape),
    reply: Nothing,
  },
  /** What a new conversation's agent would offer, as of the last time that it was asked. */
  getAgentOffer: { method: "GET", ...offerRoute },
  /** Starts the agent in an empty folder, to ask it. */
  askAgentOffer: { method: "POST", ...offerRoute },

  getAgentSession: { method: "GET", path: "/conversations/:conversationId/session", ...sessionRoute },
  /** Puts the backup where the agent looks. Whatever is in the way is saved as a revision first. */
  restoreAgentSession: { method: "POST", path: "/conversations/:conversationId/session/restore", ...sessionRoute },
  /** Gives up a session that has no backup. The next turn starts another, seeded with the stored conversation. */
  reseedAgentSession: { method: "POST", path: "/conversations/:conversationId/session/seed", ...sessionRoute },
  /** Lets prompts go to a damaged session as it is, until its damage changes or its host restarts. */
  acceptSessionDamage: {
    method: "POST",
    path: "/conversations/:conversationId/session/accept-damage",
    ...sessionRoute,
  },
  /** Ends an idle agent now, so that a terminal can take the session. */
  releaseAgentSession: { method: "POST", path: "/conversations/:conversationId/session/release", ...sessionRoute },

  /** The first answer wins. Repeating it succeeds, and any other is a `conflict`. */
  answerPermission: {
    method: "POST",
    path: "/conversations/:conversationId/permissions/:messageId",
    ownerOnly: true,
    input: InConversation.extend({ messageId: Id, optionId: z.string(), values: FormValues.optional() }),
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;
