import { existsSync } from "node:fs";
import { homeElsewhere } from "@rejoin/agents";
import { RejoinError, type RouteInput, type SessionStatus } from "@rejoin/protocol";
import type { Call, Handlers } from "../handler.ts";

const RECENT_CONVERSATIONS = 100;

export const codingAgentHandlers = {
  async listCodingAgents(_, { coding, store, userId, workspace }) {
    const { conversations } = await store.listConversations(userId, { limit: RECENT_CONVERSATIONS });
    const folders = new Set([workspace, ...conversations.flatMap((conversation) => conversation.workspace ?? [])]);
    return {
      agents: (await coding.programs.list()).map(({ argv: _argv, signIn: _signIn, ...agent }) => agent),
      workspaces: [...folders].filter((folder) => existsSync(folder)),
    };
  },

  async putCustomAgent({ agentId, ...agent }, { coding }) {
    await coding.programs.setCustom(agentId, agent);
    return {};
  },

  async removeCustomAgent({ agentId }, { coding }) {
    await coding.programs.setCustom(agentId, null);
    return {};
  },

  async installAdapter({ agentId }, { coding }) {
    coding.programs.beginInstall(agentId);
    return {};
  },

  getAgentSession: onSession(),
  restoreAgentSession: onSession("restore"),
  reseedAgentSession: onSession("reseed"),
  acceptSessionDamage: onSession("acceptDamage"),
  releaseAgentSession: onSession("release"),
} satisfies Partial<Handlers>;

/** A program has nobody to ask, so the owner's token is consent to run an agent in the folder. The page has a cookie. */
export async function trustIfProgram(folder: string | null | undefined, { coding, http }: Call): Promise<void> {
  if (folder && /^Bearer /i.test(http.req.header("authorization") ?? "")) await coding.trust.grant(folder);
}

/** Each answers with the status that it leaves. */
function onSession(
  action?: "restore" | "reseed" | "acceptDamage" | "release",
): (input: RouteInput<"getAgentSession">, call: Call) => Promise<SessionStatus> {
  return async ({ conversationId }, { coding, store, userId }) => {
    const conversation = await store.getConversation({ conversationId, userId });
    const otherHost = homeElsewhere(conversation, store.roster.others)?.host;
    if (otherHost && action) throw new RejoinError("conflict", `This session lives on ${otherHost}. Ask that server.`);
    if (otherHost) return { agent: conversation.agent ?? "", process: null, probe: null, obstacle: null, otherHost };
    if (action) await coding[action](conversationId);
    return coding.status(conversationId);
  };
}
