import type { Backups } from "@rejoin/backups";
import type { Handlers, HostReply, OwnSession, ServerCalls, SessionAction, SessionRecord } from "@rejoin/link";
import { type CodingAgent, type Conversation, RejoinError, TranscriptAgent } from "@rejoin/protocol";
import type { ConversationRow, HostRow } from "@rejoin/store";
import { type AgentSettings, readHistory, TRUSTED_AUTHORS } from "@rejoin/turns";
import pLimit from "p-limit";
import * as z from "zod";
import type { Parts } from "./parts.ts";
import { hostAway } from "./registry.ts";

const Folders = z.array(z.string()).default([]);
export const trustSettingOf = ({ id }: HostRow): string => `trustedFolders:${id}`;

type SessionAnswers = Pick<
  Handlers<ServerCalls>,
  "readSession" | "trustFolder" | "discardBackup" | "abandonSession" | "listOwnSessions"
>;

/** Coding agents' sessions, as the server sees them: what it asks of their hosts, and what it tells those. */
export class Sessions {
  readonly #parts: Parts;
  readonly #agents: AgentSettings;
  readonly #backups: Backups;
  readonly #oneAtATime = pLimit(1);

  constructor(parts: Parts, agents: AgentSettings, backups: Backups) {
    this.#parts = parts;
    this.#agents = agents;
    this.#backups = backups;
  }

  /** A custom agent is offered on every host. For one that is away, the presets are as they last were. */
  async listAgents(host: HostRow): Promise<CodingAgent[]> {
    const custom = await this.#agents.listCustom();
    const presets = (await this.#parts.switchboard.tryCall(host, "listAgents", {})) ?? host.facts?.agents ?? [];
    return [
      ...presets.filter(({ id }) => !custom.some((agent) => agent.id === id)),
      ...custom.map((agent): CodingAgent => ({ ...agent, state: "ready", detail: agent.command })),
    ];
  }

  /** Lets a conversation take prompts: it is placed, and one that was imported is given the agent that wrote it. */
  async adopt(conversation: Conversation): Promise<HostRow> {
    const { id, agent, source } = conversation;
    await this.#assertCanMove(conversation);
    const host = await this.#parts.placing.settle(conversation);
    if (!agent && source && (await this.#agents.has(source.agent))) await this.#update(id, { agent: source.agent });
    return host;
  }

  /** Trust does not reach into subfolders, where a stranger's clone may be, or to the same path on another machine. */
  trust(host: HostRow, folder: string): Promise<void> {
    return this.#oneAtATime(async () => {
      const trusted = await this.#listTrusted(host);
      if (!trusted.includes(folder)) await this.#parts.store.settings.set(trustSettingOf(host), [...trusted, folder]);
    });
  }

  /** Gives the status that the action leaves. */
  async check(conversation: Conversation, action?: SessionAction): Promise<HostReply<"checkSession">> {
    const { placing, switchboard } = this.#parts;
    const agent = conversation.agent ?? conversation.source?.agent ?? "";
    const host = await placing.hostOf(conversation);
    const status = await switchboard.tryCall(host, "checkSession", { conversationId: conversation.id, action });
    if (status) return status;
    if (action) throw hostAway(host);
    if (!agent) throw new RejoinError("not_found", "No coding agent is set up for this conversation.");
    return { agent, process: null, probe: null, obstacle: null, otherHost: host.name };
  }

  /** Its conversation has been deleted, or moved to the trash. A host that is away finds that out when it is back. */
  async endAgent(conversationId: string, { keepsFiles }: { keepsFiles: boolean }): Promise<void> {
    const { store, registry, switchboard } = this.#parts;
    const host = registry.find(await store.hosts.findAgentHostId(conversationId));
    if (host && registry.linkOf(host)) await switchboard.tryCall(host, "endAgent", { conversationId, keepsFiles });
  }

  answersFor(host: HostRow): SessionAnswers {
    const { store, placing } = this.#parts;
    const reach = (conversationId: string): Promise<Conversation> => placing.reach(host, conversationId);
    return {
      readSession: async ({ conversationId }) => this.#read(host, await reach(conversationId)),
      trustFolder: async ({ conversationId }) => this.trust(host, (await reach(conversationId)).workspace ?? ""),
      discardBackup: async ({ conversationId }) => store.transcripts.discard((await reach(conversationId)).id),
      abandonSession: async ({ conversationId }) => {
        const conversation = await reach(conversationId);
        if (!this.#backups.isBegunHere(conversation))
          throw new RejoinError("conflict", "It has a backup, which can be restored instead.");
        await this.#backups.setAside(conversation);
        await this.#update(conversationId, { sessionId: null });
      },
      listOwnSessions: async ({ conversationId }) => {
        const rows = await (conversationId ? this.#findOwn(host, conversationId) : store.hosts.listDriven(host.id));
        const sessions: OwnSession[] = [];
        for (const row of rows) sessions.push(...(await this.#describeOwn(host, row)));
        return sessions;
      },
    };
  }

  /** If its machine has been removed, it waits for that to be added again, unless it can go on here. */
  async #assertCanMove(conversation: Conversation): Promise<void> {
    const { placing, switchboard } = this.#parts;
    const { hostId, host: formerName, workspace } = conversation;
    if (hostId || !formerName || !workspace) return;
    const host = await placing.hostOf(conversation);
    if (host.name === formerName || (await switchboard.call(host, "findFolders", { paths: [workspace] }))[0]?.exists)
      return;
    throw new RejoinError(
      "conflict",
      `${formerName} has been removed, and ${host.name} has no folder ${workspace}. Add ${formerName} again, or make that folder.`,
    );
  }

  async #read(host: HostRow, conversation: Conversation): Promise<SessionRecord> {
    const { store } = this.#parts;
    const { id, agent, source } = conversation;
    const { messages: history } = await readHistory(store, id, { authors: TRUSTED_AUTHORS });
    const custom = await this.#agents.findCustom(agent ?? source?.agent);
    const stored = source && (await store.transcripts.load(id));
    const sessionId = conversation.sessionId ?? stored?.transcript.sessionId;
    const transcript = stored && {
      sessionId: stored.transcript.sessionId,
      isLatest: Boolean(sessionId && (await store.transcripts.findByAnyId(sessionId)) === id),
      isDamaged: Boolean(stored.conversation.reading?.problems?.length),
    };
    const isBegunHere = this.#backups.isBegunHere(conversation);
    return {
      conversation,
      history,
      checkpointIds: await store.turnChanges.listCheckpointIds(id),
      custom,
      transcript,
      isBegunHere,
      origin: conversation.sessionId ? null : ((await store.findConversationRow(id))?.origin ?? null),
      isFolderTrusted: await this.isTrusted(host, conversation),
    };
  }

  async isTrusted(host: HostRow, { id, workspace, sessionId }: Conversation): Promise<boolean> {
    if ((await this.#listTrusted(host)).includes(workspace ?? "")) return true;
    const turns = sessionId ? await this.#parts.store.transcripts.listDrivenTurns(id) : [];
    return turns.some((turn) => turn.host === host.name);
  }

  async #listTrusted(host: HostRow): Promise<string[]> {
    return Folders.parse(await this.#parts.store.settings.get(trustSettingOf(host)));
  }

  async #findOwn(host: HostRow, conversationId: string): Promise<ConversationRow[]> {
    const row = await this.#parts.store.findConversationRow(conversationId);
    if (!row) return [];
    await this.#parts.placing.reach(host, conversationId);
    return [row];
  }

  async #describeOwn({ name }: HostRow, row: ConversationRow): Promise<OwnSession[]> {
    const { data: agent } = TranscriptAgent.safeParse(row.sourceAgent ?? row.agent);
    if (!agent) return [];
    const sightings = (await this.#parts.store.transcripts.load(row.id))?.sightings ?? [];
    const places = sightings
      .filter(({ host }) => host === name)
      .map(({ root, path, present }) => ({ root, path, present }));
    return [{ agent, sessionId: row.sessionId, hasBackup: row.sourceId !== null, places }];
  }

  #update(conversationId: string, fields: { agent?: string; sessionId?: null }): Promise<void> {
    const { store } = this.#parts;
    return store.mutate({
      conversationId,
      userId: null,
      needs: {},
      apply: (changeset) => changeset.putConversation(fields),
    });
  }
}
