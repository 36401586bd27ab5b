import type { SessionAction } from "@rejoin/link";
import { assertNotTrashed, type CustomAgent, type RouteInput, type SessionView } from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import type { Call, Handlers } from "../handler.ts";

export const codingAgentHandlers = {
  async listCodingAgents({ hostId }, { hosts, userId }) {
    const host = await hosts.registry.get(hostId);
    const [agents, workspaces] = await Promise.all([
      hosts.sessions.listAgents(host),
      hosts.workspaces.listRecent(host, userId),
    ]);
    return { agents, workspaces };
  },

  putCustomAgent: ({ agentId, ...agent }, call) => setCustom(agentId, agent, call),
  removeCustomAgent: ({ agentId }, call) => setCustom(agentId, null, call),

  async installAdapter({ agentId, hostId }, { hosts }) {
    await hosts.switchboard.call(await hosts.registry.get(hostId), "installAdapter", { agentId });
    return {};
  },

  getAgentOffer: async ({ agentId, hostId }, { hosts }) =>
    hosts.offers.usualOf(await hosts.registry.get(hostId), agentId),
  askAgentOffer: async ({ agentId, hostId }, { hosts }) => hosts.offers.ask(await hosts.registry.get(hostId), agentId),

  getAgentSession: onSession(),
  restoreAgentSession: onSession("restore"),
  reseedAgentSession: onSession("reseed"),
  acceptSessionDamage: onSession("acceptDamage"),
  releaseAgentSession: onSession("release"),
} satisfies Partial<Handlers>;

/** A program has nobody to ask, so the owner's token is consent to run an agent in the folder. The page has a cookie. */
export async function trustIfProgram(
  host: HostRow,
  folder: string | null | undefined,
  { hosts, http }: Call,
): Promise<void> {
  if (folder && /^Bearer /i.test(http.req.header("authorization") ?? "")) await hosts.sessions.trust(host, folder);
}

async function setCustom(
  id: string,
  agent: CustomAgent | null,
  { agents, gateway, userId }: Call,
): Promise<Record<string, never>> {
  await agents.setCustom(id, agent);
  gateway.outdate("agents", userId);
  return {};
}

/** Each answers with the status that it leaves. */
function onSession(action?: SessionAction): (input: RouteInput<"getAgentSession">, call: Call) => Promise<SessionView> {
  return async ({ conversationId }, { hosts, store, userId }) => {
    const conversation = await store.getConversation({ conversationId, userId });
    if (action) assertNotTrashed(conversation);
    const { offer, ...status } = await hosts.sessions.check(conversation, action);
    return { ...status, ...(await hosts.offers.of(conversation, offer)) };
  };
}
