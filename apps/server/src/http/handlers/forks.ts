import {
  assertNotTrashed,
  type Conversation,
  isCodingAgent,
  isPrompt,
  newId,
  RejoinError,
  type RouteInput,
} from "@rejoin/protocol";
import type { Call, Handlers } from "../handler.ts";
import { trustIfProgram } from "./coding-agents.ts";
import { withModel } from "./conversations.ts";

type Wanted = RouteInput<"forkConversation">;

export const forkHandlers = {
  async forkConversation(wanted, call) {
    const { store, hosts, userId } = call;
    const { conversationId, id = newId(), before } = wanted;
    const access = { conversationId, userId };
    const source = await store.getConversation(access);
    if (source.ownerId !== userId) throw new RejoinError("forbidden", "Only the conversation's owner may do that.");
    const chosen = await chooseAgent(source, wanted, call);
    const place = await choosePlace(source, { ...wanted, agent: chosen.agent ?? undefined }, call);
    if (wanted.restoreFiles && (wanted.hostId || wanted.workspace))
      throw new RejoinError("invalid_query", 'restoreFiles: cannot be given with "hostId" or "workspace"');
    if (wanted.stop) await hosts.turns.stopAll(access);
    if (wanted.restoreFiles) await restoreFiles(source, { ...wanted, id }, call);
    const conversation = await store.forkConversation(access, { id, before, ...chosen, ...place });
    await hosts.turns.cancelAwaitingReset(access);
    return { conversation };
  },

  async getBriefing({ conversationId }, { store, hosts, userId }) {
    await store.getConversation({ conversationId, userId });
    return { text: await hosts.forks.brief(conversationId) };
  },

  async planMove({ conversationId, hostId, workspace }, { store, hosts, userId }) {
    const conversation = await store.getConversation({ conversationId, userId });
    return hosts.forks.planMove(conversation, await hosts.registry.get(hostId), workspace);
  },
} satisfies Partial<Handlers>;

async function restoreFiles(source: Conversation, wanted: Wanted & { id: string }, call: Call): Promise<void> {
  const { store, hosts, userId, isOwner } = call;
  const { id, before, fingerprint } = wanted;
  if (!isOwner) throw new RejoinError("forbidden", "Only the server's owner may restore files.");
  assertNotTrashed(source);
  if (!before) throw new RejoinError("invalid_query", 'restoreFiles: needs "before"');
  const prompt = await store.getMessage({ conversationId: source.id, userId }, before);
  if (!prompt.turnId || !isPrompt(prompt)) throw new RejoinError("not_found", `There is no prompt "${before}".`);
  await hosts.files.restoreFiles(source, { id, turnId: prompt.turnId, fingerprint, alsoShownIn: id });
}

/** The same agent keeps its options. */
async function chooseAgent(
  source: Conversation,
  wanted: Wanted,
  call: Call,
): Promise<{ agent: string | null; options: Conversation["options"] | null }> {
  const own = source.agent ?? source.source?.agent ?? null;
  const agent = wanted.agent ?? own;
  if (agent) await call.agents.assertHas(agent);
  const kept = agent === own ? source.options : {};
  const needsModel = agent === "model" && (wanted.options || !kept.model);
  const options = { ...kept, ...(needsModel ? await withModel(wanted.options ?? {}, call) : wanted.options) };
  return { agent, options: Object.keys(options).length > 0 ? options : null };
}

async function choosePlace(
  source: Conversation,
  wanted: Wanted,
  call: Call,
): Promise<Pick<Conversation, "hostId" | "host" | "workspace" | "project">> {
  const { hosts, isOwner } = call;
  const isCoding = isCodingAgent(wanted.agent);
  if ((wanted.workspace || wanted.hostId || isCoding) && !isOwner)
    throw new RejoinError("forbidden", "Only the server's owner may set a machine, a workspace or a coding agent.");
  const old = await hosts.placing.hostOf(source);
  const host = wanted.hostId ? await hosts.registry.get(wanted.hostId) : old;
  const stays = host.id === old.id && !wanted.workspace && (source.workspace !== null || !isCoding);
  const workspace = stays
    ? source.workspace
    : await hosts.workspaces.resolve(host, wanted.workspace ?? source.workspace);
  if (isCoding) await trustIfProgram(host, workspace, call);
  // One whose machine has been removed waits for that to be added again, as its source does.
  if (stays && source.host && source.host !== host.name)
    return { hostId: null, host: source.host, workspace, project: source.project };
  const project = stays ? source.project : await hosts.workspaces.projectOf(host, workspace);
  return { hostId: host.id, host: host.name, workspace, project };
}
