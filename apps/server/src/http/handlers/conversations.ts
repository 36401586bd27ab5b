import {
  assertNotTrashed,
  type Conversation,
  isCodingAgent,
  type OptionValues,
  RejoinError,
  type RouteInput,
} from "@rejoin/protocol";
import { mintConversationToken } from "../../identity.ts";
import type { Call, Handlers } from "../handler.ts";
import { trustIfProgram } from "./coding-agents.ts";
import { setTrashed } from "./trash.ts";

export const conversationHandlers = {
  async createConversation(fields, call) {
    const { store, agents, hosts, userId, isOwner } = call;
    const isCoding = isCodingAgent(fields.agent);
    if (fields.agent) await agents.assertHas(fields.agent);
    if ((fields.workspace || fields.hostId || isCoding) && !isOwner)
      throw new RejoinError("forbidden", "Only the server's owner may set a machine, a workspace or a coding agent.");
    const host = await hosts.registry.get(fields.hostId);
    const workspace = isCoding ? await hosts.workspaces.resolve(host, fields.workspace) : fields.workspace;
    if (isCoding) await trustIfProgram(host, workspace, call);
    const place = {
      hostId: host.id,
      host: host.name,
      workspace,
      project: await hosts.workspaces.projectOf(host, workspace),
    };
    const options = fields.agent === "model" ? await withModel(fields.options ?? {}, call) : fields.options;
    return { conversation: await store.createConversation(userId, { ...fields, ...place, options }) };
  },

  listConversations: (query, { store, userId, isOwner }) =>
    store.listConversations(userId, { ...query, namesFiles: isOwner }),

  listProjects: async (filter, { store, userId }) => ({ projects: await store.listProjects(userId, filter) }),

  async search(query, { store, userId }) {
    // Counted first, so that zero means that nothing was missed.
    const unindexed = store.search.index.unindexed(userId);
    return { ...(await store.search.find(userId, query)), unindexed };
  },

  async getConversation({ conversationId }, { store, userId }) {
    return { conversation: await store.getConversation({ conversationId, userId }) };
  },

  updateConversation: ({ trashed, ...input }, call) =>
    trashed === undefined ? update(input, call) : setTrashed(trashed, input, call, update),

  async deleteConversation({ conversationId }, { store, userId, onError }) {
    await store.deleteConversation({ conversationId, userId });
    // The hourly sweep does this too.
    await store.attachments.dropUnnamed().catch(onError);
    return {};
  },

  async createConversationToken(wanted, call) {
    // A token can never do more than its maker, which is checked at each use.
    assertNotTrashed(await call.store.getConversation({ conversationId: wanted.conversationId, userId: call.userId }));
    return { token: mintConversationToken(call.grants, call, wanted), expiresIn: wanted.expiresIn };
  },

  async write({ conversationId, ...write }, { store, userId }) {
    return { seq: await store.write({ conversationId, userId }, write) };
  },

  async share({ conversationId, userId: memberId, access }, { store, userId }) {
    await store.accounts.getUser(memberId);
    await store.setMember({ conversationId, userId }, memberId, access);
    return {};
  },

  async unshare({ conversationId, userId: memberId }, { store, userId }) {
    await store.setMember({ conversationId, userId }, memberId, null);
    return {};
  },

  star: (input, call) => setStarred(input, true, call),
  unstar: (input, call) => setStarred(input, false, call),
} satisfies Partial<Handlers>;

async function update(
  { conversationId, ...fields }: Omit<RouteInput<"updateConversation">, "trashed">,
  call: Call,
): Promise<{ conversation: Conversation }> {
  const { store, hosts, userId } = call;
  const access = { conversationId, userId };
  if (fields.options) await assertMayChoose(await store.getConversation(access), fields.options, call);
  const conversation = await store.updateConversation(access, fields);
  if (fields.options) hosts.offers.tellIdleAgent(conversation);
  return { conversation };
}

/** A plain chat names its model from the start, so that it keeps that when the default changes. */
export async function withModel(values: OptionValues, { agents, isOwner }: Call): Promise<OptionValues | undefined> {
  await agents.models.assertOffered(values, isOwner);
  const model = values.model ?? (await agents.models.defaultChoice());
  return model ? { model } : undefined;
}

async function assertMayChoose(conversation: Conversation, values: OptionValues, call: Call): Promise<void> {
  if (conversation.agent === "model")
    return call.agents.models.assertOffered(values, call.isOwner, conversation.options?.model);
  if (!conversation.source && !isCodingAgent(conversation.agent)) return;
  if (!call.isOwner) throw new RejoinError("forbidden", "Only the server's owner may set a coding agent's options.");
  await call.hosts.offers.assertOffered(conversation.id, values);
}

async function setStarred(
  input: RouteInput<"star">,
  starred: boolean,
  { store, gateway, userId }: Call,
): Promise<Record<string, never>> {
  await store.setStarred({ conversationId: input.conversationId, userId }, input.messageId, starred);
  gateway.outdate("stars", userId);
  return {};
}
