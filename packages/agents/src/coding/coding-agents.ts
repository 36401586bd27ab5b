import { isDeepStrictEqual } from "node:util";
import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import {
  type Arguments,
  earlierThan,
  isSlashCommand,
  nextOrAbort,
  type ServerCall,
  type ServerCalls,
  type ServerLink,
  type ServerReply,
  type TurnRequest,
} from "@rejoin/link";
import {
  type Clock,
  type CustomAgent,
  Listeners,
  type Message,
  type Obstacle,
  type Offer,
  RejoinError,
  type SessionStatus,
} from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import { type AgentEvent, LimitReached } from "../agent.ts";
import type { AttachmentFolder } from "../attachments/attachment-folder.ts";
import { attachmentFetcher } from "../attachments/fetch-attachment.ts";
import { AgentError } from "./agent-connection.ts";
import type { AgentProcess } from "./agent-process.ts";
import {
  type CodingSession,
  type Examination,
  examine,
  folderOf,
  hasNothingToLose,
  resetOf,
  unloadable,
} from "./examination.ts";
import { askForTrust } from "./folder-trust.ts";
import type { FolderWatch } from "./folder-watch.ts";
import { LoadedSessions } from "./loaded-sessions.ts";
import { inheritedPrompt, inheritSession, seededPrompt } from "./memory.ts";
import { openElsewhere } from "./open-elsewhere.ts";
import { presetOf } from "./presets.ts";
import { ProcessPool } from "./process-pool.ts";
import { Programs } from "./programs.ts";
import { blocksOf } from "./prompt-blocks.ts";
import { needsSeed, promptText, restoreWarning, seamOf, seedNotice, steersOf } from "./prompt-text.ts";
import { SessionDamage } from "./session-damage.ts";
import { askOffer, starterOf, unlessTooSlow } from "./starting.ts";
import { type Answer, controlled } from "./turn-control.ts";

export interface CodingAgentsOptions {
  server: ServerLink;
  /** What agents are given, and so also where their sessions are looked for. */
  environment: Environment;
  adaptersFolder: string;
  /** An empty one, in which to ask an agent what it offers. */
  blankFolder: string;
  attachments: AttachmentFolder;
  maxAgents: number;
  watchFolder(turn: TurnRequest): FolderWatch;
  backups: {
    /** Brings a conversation's backup up to date with its file. It never fails, though the server may be away. */
    refresh(conversationId: string): Promise<void>;
    restore(request: { id: string; replace: boolean }): Promise<unknown>;
  };
  clock: Clock;
}

/** Coding agents' sessions: each is checked, loaded, prompted and shut down here. */
export class CodingAgents {
  /** A session's status may be different now. */
  readonly changed = new Listeners();
  /** An agent has begun a turn by itself. The signal aborts if it ends, and its words go with it. */
  readonly spoke = new Listeners<{ conversationId: string; signal: AbortSignal }>();
  readonly programs: Programs;
  readonly #options: CodingAgentsOptions;
  readonly #pool: ProcessPool;
  /** By conversation, why its last load failed. Only a load can tell, so it stands until the next. */
  readonly #refusals = new Map<string, Obstacle>();
  readonly #loaded: LoadedSessions;
  readonly #damage = new SessionDamage();
  /** By agent, so that several who ask at once start it once. */
  readonly #asking = new Map<string, Promise<Offer>>();
  readonly #closed = new AbortController();

  constructor(options: CodingAgentsOptions) {
    const { environment, adaptersFolder, maxAgents, clock } = options;
    this.#options = options;
    this.programs = new Programs(environment.env, adaptersFolder);
    this.#loaded = new LoadedSessions(environment, clock);
    this.#pool = new ProcessPool(maxAgents, clock);
    for (const news of [this.programs.changed, this.#pool.changed]) news.add(() => this.changed.emit());
  }

  /** Something other than a turn is under way, such as a repair or an install. */
  get isBusy(): boolean {
    return this.#pool.isAnyInUse || this.hasBackgroundWork || this.programs.isInstalling;
  }

  get hasBackgroundWork(): boolean {
    return this.#pool.inBackground.length > 0;
  }

  offerOf(conversationId: string): Offer | undefined {
    const agent = this.#pool.find(conversationId);
    return agent?.sessionId ? agent.offer : undefined;
  }

  async askOffer(agentId: string, custom: CustomAgent | null): Promise<Offer> {
    const program = await this.programs.find(agentId, custom);
    if (!program) throw new RejoinError("not_found", `There is no agent "${agentId}".`);
    const asking =
      this.#asking.get(agentId) ??
      askOffer(program, this.#options.blankFolder, this.#options, this.#closed.signal).finally(() =>
        this.#asking.delete(agentId),
      );
    this.#asking.set(agentId, asking);
    return asking.catch(({ message }: Error) => Promise.reject(new RejoinError("conflict", message)));
  }

  /** For an agent between turns. What cannot be set is told of by the next turn. */
  async applyOptions(conversationId: string): Promise<void> {
    const agent = this.#pool.find(conversationId);
    if (!agent || this.#pool.isInUse(conversationId)) return;
    const { conversation } = await this.#options.server.call("readSession", { conversationId });
    if (!this.#pool.isInUse(conversationId)) await agent.options.apply(conversation.options).catch(() => {});
  }

  async status(conversationId: string): Promise<SessionStatus> {
    const session = await this.#readSession(conversationId);
    const agent = session.program.id;
    if (this.#pool.isInUse(conversationId)) return { agent, process: "working", probe: null, obstacle: null };
    const { probe, obstacle } = await this.#examine(session);
    const process = session.idle ? (session.idle.hasBackgroundWork ? "background" : "idle") : null;
    return { agent, process, probe, obstacle: obstacle ?? this.#refusals.get(conversationId) ?? null };
  }

  restore(conversationId: string): Promise<void> {
    return this.withoutAgent(conversationId, async () => {
      const { obstacle } = await this.#examine(await this.#readSession(conversationId));
      if (obstacle?.reason === "elsewhere") throw new RejoinError("conflict", obstacle.message);
      await this.#options.backups.restore({ id: conversationId, replace: true });
    });
  }

  reseed(conversationId: string): Promise<void> {
    return this.withoutAgent(conversationId, async () => {
      await this.#options.backups.refresh(conversationId);
      await this.#options.server.call("abandonSession", { conversationId });
    });
  }

  async acceptDamage(conversationId: string): Promise<void> {
    await this.#examine(await this.#readSession(conversationId));
    this.#damage.accept(conversationId);
    this.changed.emit();
  }

  release(conversationId: string): Promise<void> {
    return this.withoutAgent(conversationId, () => this.#options.backups.refresh(conversationId));
  }

  end(conversationId: string): Promise<void> {
    return this.#pool.end(conversationId);
  }

  /** For a host that has been away. An agent with background work would otherwise outlive its conversation for good. */
  async endDeleted(): Promise<void> {
    for (const conversationId of this.#pool.inBackground) {
      const isGone = await this.#options.server.call("readSession", { conversationId }).then(
        ({ conversation }) => Boolean(conversation.trashedAt),
        (error) => RejoinError.from(error).code === "not_found",
      );
      if (isGone) await this.end(conversationId);
    }
  }

  /** Runs `work` with the conversation's agent shut down, and no turn able to start one. */
  async withoutAgent<Result>(conversationId: string, work: () => Promise<Result>): Promise<Result> {
    if (this.#pool.isInUse(conversationId)) throw new RejoinError("conflict", "The agent is working. Stop it first.");
    const giveBack = await this.#pool.take(conversationId);
    try {
      await this.#pool.end(conversationId);
      const result = await work();
      this.#refusals.delete(conversationId);
      return result;
    } finally {
      giveBack();
      this.changed.emit();
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([this.#pool.close(), this.programs.close(), Promise.allSettled(this.#asking.values())]);
  }

  async *answer(turn: TurnRequest, signal: AbortSignal): AsyncGenerator<AgentEvent> {
    const { conversationId } = turn;
    const giveBack = await this.#pool.take(conversationId);
    const before = this.#pool.find(conversationId);
    const watch = this.#options.watchFolder(turn);
    let isSound = false;
    try {
      this.changed.emit();
      const cutShort = yield* turn.isUnprompted
        ? this.#listen(conversationId, watch, signal)
        : this.#prompt(turn, watch, signal);
      isSound = cutShort?.status !== "failed";
      if (cutShort) throw cutShort;
    } finally {
      // After a failure there is no knowing what state it is in. A new one also sees a new sign-in.
      const isUntouched = signal.aborted && before === this.#pool.find(conversationId);
      if (!isSound && !isUntouched) await this.#pool.end(conversationId);
      const [changes] = await Promise.all([
        watch.end(),
        this.#options.backups.refresh(conversationId),
        this.#pool.find(conversationId)?.commands.check(),
      ]);
      giveBack();
      this.changed.emit();
      yield* changes;
    }
  }

  async *#prompt(turn: TurnRequest, watch: FolderWatch, signal: AbortSignal): Answer {
    const { conversationId, turnId } = turn;
    const session = await this.#options.server.persevere(() => this.#readSession(conversationId), signal);
    const request = { ...turn, earlier: earlierThan(turn, session.history) };
    refuseSessionSwitch(session, request);
    const { agent, isNew } = yield* this.#open(session, turnId, signal);
    yield* await agent.options.apply(session.conversation.options);
    const isSeeded = isNew && needsSeed(request);
    const compose = isSeeded ? seededPrompt : session.origin && !isNew ? inheritedPrompt : promptText;
    const text = await compose(request, this.#options, signal);
    const blocks = await this.#blocksOf(conversationId, agent, [request.prompt, ...steersOf(request)], text, signal);
    yield* await watch.begin(agent.workspace, signal, session.checkpointIds);
    // A slash command works only at the start of a prompt, so the warning then waits for the next.
    const warns = watch.untoldPaths.length > 0 && !isSlashCommand(request.prompt);
    if (warns) blocks.unshift({ type: "text", text: restoreWarning(watch.untoldPaths) });
    await this.#tell("noteDelivery", { conversationId, turnId, sessionId: agent.sessionId }, signal);
    if (isSeeded) yield seedNotice(session.program.label);
    signal.throwIfAborted();
    const sentAt = this.#options.clock.now();
    try {
      const cutShort = yield* this.#controlled(conversationId, agent.prompt(blocks, seamOf(request)), agent, signal);
      // An agent need not keep a prompt that it was stopped in, or failed on.
      if (warns && !cutShort) watch.markTold();
      await this.#loaded.note(agent, session.program, session.history);
      return cutShort;
    } catch (error) {
      if (error instanceof LimitReached) {
        // Its file is whole only once it has ended.
        await this.#pool.end(conversationId);
        error.resetsAt ??= await resetOf(session.program, agent.sessionId, sentAt, this.#options.environment);
      }
      if (!(error instanceof AgentError) || error.reason !== "forgotten") throw error;
      throw await this.#noteUnloadable(session, agent.sessionId, error);
    }
  }

  /** There is nothing to hear if the agent has gone, or a prompt's turn has taken over what it was saying. */
  async *#listen(conversationId: string, watch: FolderWatch, signal: AbortSignal): Answer {
    const agent = this.#pool.find(conversationId);
    if (agent) yield* await watch.begin(agent.workspace, signal);
    return agent ? yield* this.#controlled(conversationId, agent.listen(), agent, signal) : null;
  }

  #controlled(conversationId: string, answer: Answer, agent: AgentProcess, signal: AbortSignal): Answer {
    return controlled(answer, {
      agent,
      signal,
      blocksOf: (prompt) => this.#blocksOf(conversationId, agent, [prompt], prompt.text, signal),
    });
  }

  #blocksOf(
    conversationId: string,
    agent: AgentProcess,
    prompts: Message[],
    text: string,
    signal: AbortSignal,
  ): Promise<ContentBlock[]> {
    const { server, attachments } = this.#options;
    return blocksOf(prompts, text, agent.workspace, {
      takes: agent.takes,
      fetch: attachmentFetcher(server, conversationId, signal),
      write: (attachment, bytes) => attachments.write(conversationId, attachment, bytes),
    });
  }

  /** Gives an agent that has the conversation's session, or says why there can be none. No prompt is spent on that. */
  async *#open(
    session: CodingSession,
    turnId: string,
    signal: AbortSignal,
  ): AsyncGenerator<AgentEvent, { agent: AgentProcess; isNew: boolean }> {
    const { conversation, program, idle, isUpToDate } = session;
    const { environment, clock } = this.#options;
    this.#refusals.delete(conversation.id);
    const { sessionId: ownId, obstacle } = await this.#examine(session);
    if (obstacle) throw new Error(obstacle.message);
    if (isUpToDate && idle?.isUsable && idle.sessionId === ownId) return { agent: idle, isNew: false };

    const conversationId = conversation.id;
    if (!session.isFolderTrusted) {
      yield* askForTrust(conversation.workspace ?? "", program.label, signal);
      await this.#tell("trustFolder", { conversationId }, signal);
    }
    const sessionId = ownId ?? (await inheritSession(session, { conversationId, turnId }, this.#options, signal));
    const { folder, gone } = await folderOf(session, sessionId, environment);
    if (gone)
      yield { type: "notice", text: `This session had moved to ${gone}, which is gone. It goes on in ${folder}.` };
    const start = await starterOf(program, folder, this.#options);
    const mustWait = !this.#pool.hasRoomFor(conversationId);
    if (mustWait) yield roomNotice(this.#pool.limit);
    const agent = await this.#pool.replace(conversationId, start, signal);
    if (mustWait) yield { type: "retract" };
    const end = (): Promise<void> => this.#pool.end(conversationId);
    signal.addEventListener("abort", end);
    const ready = this.#attach(agent, session, sessionId).then(() => agent.settleMode(conversation.options));
    await unlessTooSlow(ready, agent, program, clock).finally(() => signal.removeEventListener("abort", end));
    const isNew = agent.sessionId !== sessionId;
    // Its mode is left unsettled if one has been chosen.
    this.#follow(
      conversationId,
      agent,
      isNew && !Object.hasOwn(conversation.options, agent.options.find("mode")?.id ?? ""),
    );
    // The session before it was never answered, and the new one's transcript is to be this conversation's.
    if (isNew && conversation.source) await this.#tell("discardBackup", { conversationId }, signal);
    return { agent, isNew };
  }

  /** Tells the server what the agent offers, and the host when it speaks unprompted, for as long as it runs. */
  #follow(conversationId: string, agent: AgentProcess, isUsual: boolean): void {
    const { signal } = agent;
    agent.spoke.add(() => this.spoke.emit({ conversationId, signal }));
    void (async () => {
      for (let noted: Offer | undefined; !signal.aborted; ) {
        const { offer } = agent;
        if (isDeepStrictEqual(offer, noted)) await nextOrAbort(agent.offerChanged, signal);
        else
          await this.#tell("noteOffer", { conversationId, offer, isUsual: isUsual && !noted }, signal).catch(() => {});
        noted = offer;
      }
    })();
  }

  async #attach(agent: AgentProcess, session: CodingSession, sessionId: string | null): Promise<void> {
    await agent.initialize();
    if (!sessionId) return agent.begin();
    try {
      await agent.load(sessionId);
    } catch (error) {
      if (!(error instanceof AgentError) || error.reason === "signedOut" || error.reason === "crashed") throw error;
      const { program } = session;
      if (error.reason === "held") throw new Error(openElsewhere(`${program.label} says that it is in use`).message);
      if (hasNothingToLose(session)) return agent.begin();
      throw await this.#noteUnloadable(session, sessionId, error);
    }
  }

  async #noteUnloadable(session: CodingSession, sessionId: string, cause: AgentError): Promise<Error> {
    const obstacle = await unloadable(session, sessionId, cause.message, this.#options.environment);
    if (obstacle.remedy) this.#refusals.set(session.conversation.id, obstacle);
    return new Error(obstacle.message);
  }

  #examine(session: CodingSession): Promise<Examination> {
    return examine(session, { ...this.#options, damage: this.#damage });
  }

  async #readSession(conversationId: string): Promise<CodingSession> {
    const { server, backups } = this.#options;
    await backups.refresh(conversationId);
    const record = await server.call("readSession", { conversationId });
    const { agent, source } = record.conversation;
    const program = await this.programs.find(agent ?? source?.agent ?? "", record.custom);
    if (!program) throw new RejoinError("not_found", "No coding agent is set up for this conversation.");
    const idle = this.#pool.find(conversationId);
    const isUpToDate = idle !== undefined && (await this.#loaded.isUpToDate(idle, record.history));
    return { ...record, program, idle, isUpToDate };
  }

  /** A turn waits for a server that is away. */
  #tell<Name extends ServerCall>(
    name: Name,
    input: Arguments<ServerCalls, Name>,
    signal: AbortSignal,
  ): Promise<ServerReply<Name>> {
    const { server } = this.#options;
    return server.persevere(() => server.call(name, input), signal);
  }
}

function roomNotice(limit: number): AgentEvent {
  const text = `Waiting for room: this machine runs ${limit === 1 ? "one agent" : `${limit} agents`} at a time.`;
  return { type: "notice", text, isPassing: true };
}

/** All that followed it would be forgotten at the next load, which would resume the old session. */
function refuseSessionSwitch({ program }: CodingSession, { prompt }: TurnRequest): void {
  const [command = ""] = prompt.text.trim().split(/\s/, 1);
  if (!presetOf(program.id)?.sessionSwitches?.includes(command)) return;
  throw new Error(
    `${command} would move ${program.label} to a session that Rejoin cannot resume. Start a new conversation instead.`,
  );
}
