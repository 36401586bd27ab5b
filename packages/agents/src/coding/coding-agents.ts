import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { callPatiently, earlierThan, isSlashCommand, type ServerLink, type TurnRequest } from "@rejoin/link";
import {
  type Clock,
  type CustomAgent,
  Listeners,
  type Message,
  type Offer,
  RejoinError,
  type SessionStatus,
} from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import { type AgentEvent, LimitReached } from "../agent.ts";
import type { AttachmentFolder } from "../attachments/attachment-folder.ts";
import { attachmentFetcher } from "../attachments/fetch-attachment.ts";
import { AgentError } from "./agent-connection.ts";
import type { AgentProcess, AnswerStream } from "./agent-process.ts";
import { type CodingSession, resetOf } from "./examination.ts";
import type { FolderWatch } from "./folder-watch.ts";
import { inheritedPrompt, seededPrompt } from "./inheritance.ts";
import { Offers } from "./offers.ts";
import { presetOf } from "./presets.ts";
import { ProcessPool } from "./process-pool.ts";
import { Programs } from "./programs.ts";
import { blocksOf } from "./prompt-blocks.ts";
import { needsSeed, promptText, restoreWarning, seamOf, seedNotice, steersOf } from "./prompt-text.ts";
import { SessionOpener } from "./session-opener.ts";
import { controlled } from "./turn-control.ts";

export interface CodingAgentsOptions {
  server: ServerLink;
  /** What agents are given, and so also where their sessions are looked for. */
  environment: Environment;
  adaptersFolder: string;
  /** An empty folder, in which to ask an agent what it offers. */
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

/** Runs the turns of this machine's coding agents, and what a person asks of their sessions between turns. */
export class CodingAgents {
  /** A session's status may be different now. */
  readonly changed = new Listeners();
  /** An agent has begun a turn by itself. The signal aborts if it ends, and its words go with it. */
  readonly spoke = new Listeners<{ conversationId: string; signal: AbortSignal }>();
  readonly programs: Programs;
  readonly #options: CodingAgentsOptions;
  readonly #pool: ProcessPool;
  readonly #sessions: SessionOpener;
  readonly #offers: Offers;

  constructor(options: CodingAgentsOptions) {
    const { environment, adaptersFolder, maxAgents, clock } = options;
    this.#options = options;
    this.programs = new Programs(environment.env, adaptersFolder);
    this.#pool = new ProcessPool(maxAgents, clock);
    this.#offers = new Offers(options);
    this.#sessions = new SessionOpener(options, this.programs, this.#pool);
    this.#sessions.opened.add(({ conversationId, agent, isUsual }) => {
      agent.spoke.add(() => this.spoke.emit({ conversationId, signal: agent.signal }));
      void this.#offers.report(conversationId, agent, isUsual);
    });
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
    return this.#offers.ask(program);
  }

  /** Gives an idle agent the options that have been chosen. If one cannot be set, the next turn says so. */
  async applyOptions(conversationId: string): Promise<void> {
    const agent = this.#pool.find(conversationId);
    if (!agent || this.#pool.isInUse(conversationId)) return;
    const { conversation } = await this.#options.server.call("readSession", { conversationId });
    if (!this.#pool.isInUse(conversationId)) await agent.options.apply(conversation.options).catch(() => {});
  }

  async status(conversationId: string): Promise<SessionStatus> {
    const session = await this.#sessions.read(conversationId);
    const agent = session.program.id;
    if (this.#pool.isInUse(conversationId)) return { agent, process: "working", probe: null, obstacle: null };
    const { probe, obstacle } = await this.#sessions.examine(session);
    const process = session.idle ? (session.idle.hasBackgroundWork ? "background" : "idle") : null;
    return { agent, process, probe, obstacle: obstacle ?? this.#sessions.refusals.get(conversationId) ?? null };
  }

  /** Puts the backup in place of the session's file. */
  restore(conversationId: string): Promise<void> {
    return this.withoutAgent(conversationId, async () => {
      const { obstacle } = await this.#sessions.examine(await this.#sessions.read(conversationId));
      if (obstacle?.reason === "elsewhere") throw new RejoinError("conflict", obstacle.message);
      await this.#options.backups.restore({ id: conversationId, replace: true });
    });
  }

  /** Gives the session up. The next turn begins a new one, which is told the conversation so far. */
  reseed(conversationId: string): Promise<void> {
    return this.withoutAgent(conversationId, async () => {
      await this.#options.backups.refresh(conversationId);
      await this.#options.server.call("abandonSession", { conversationId });
    });
  }

  async acceptDamage(conversationId: string): Promise<void> {
    await this.#sessions.examine(await this.#sessions.read(conversationId));
    this.#sessions.damage.accept(conversationId);
    this.changed.emit();
  }

  /** Shuts the agent down, so that a terminal can take up its session. */
  release(conversationId: string): Promise<void> {
    return this.withoutAgent(conversationId, () => this.#options.backups.refresh(conversationId));
  }

  end(conversationId: string): Promise<void> {
    return this.#pool.end(conversationId);
  }

  /**
   * Ends agents whose conversations were deleted while the host was away. One with background work never ends by
   * itself.
   */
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
      this.#sessions.refusals.delete(conversationId);
      return result;
    } finally {
      giveBack();
      this.changed.emit();
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.programs.close(), this.#offers.close()]);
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
      // After a failure there is no knowing what state the agent is in, so it is ended. Its successor also sees a new
      // sign-in.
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

  async *#prompt(turn: TurnRequest, watch: FolderWatch, signal: AbortSignal): AnswerStream {
    const { conversationId, turnId } = turn;
    const { server } = this.#options;
    const session = await server.persevere(() => this.#sessions.read(conversationId), signal);
    const request = { ...turn, earlier: earlierThan(turn, session.history) };
    refuseSessionSwitch(session, request);
    const { agent, isNew } = yield* this.#sessions.open(session, turnId, signal);
    yield* await agent.options.apply(session.conversation.options);
    const isSeeded = isNew && needsSeed(request);
    const compose = isSeeded ? seededPrompt : session.origin && !isNew ? inheritedPrompt : promptText;
    const text = await compose(request, this.#options, signal);
    const blocks = await this.#blocksOf(conversationId, agent, [request.prompt, ...steersOf(request)], text, signal);
    yield* await watch.begin(agent.workspace, signal, session.checkpointIds);
    // A slash command works only at the start of a prompt, so the warning then waits for the next.
    const warns = watch.untoldPaths.length > 0 && !isSlashCommand(request.prompt);
    if (warns) blocks.unshift({ type: "text", text: restoreWarning(watch.untoldPaths) });
    await callPatiently(server, "noteDelivery", { conversationId, turnId, sessionId: agent.sessionId }, signal);
    if (isSeeded) yield seedNotice(session.program.label);
    signal.throwIfAborted();
    const sentAt = this.#options.clock.now();
    try {
      const cutShort = yield* this.#controlled(conversationId, agent.prompt(blocks, seamOf(request)), agent, signal);
      // An agent need not keep a prompt that it was stopped in, or failed on.
      if (warns && !cutShort) watch.markTold();
      await this.#sessions.loaded.note(agent, session.program, session.history);
      return cutShort;
    } catch (error) {
      if (error instanceof LimitReached) {
        // The agent's file may say when the limit resets, and is whole only once the agent has ended.
        await this.#pool.end(conversationId);
        error.resetsAt ??= await resetOf(session.program, agent.sessionId, sentAt, this.#options.environment);
      }
      if (!(error instanceof AgentError) || error.reason !== "forgotten") throw error;
      throw await this.#sessions.noteUnloadable(session, agent.sessionId, error);
    }
  }

  /** There is nothing to hear if the agent has gone, or a prompt's turn has taken over what it was saying. */
  async *#listen(conversationId: string, watch: FolderWatch, signal: AbortSignal): AnswerStream {
    const agent = this.#pool.find(conversationId);
    if (agent) yield* await watch.begin(agent.workspace, signal);
    return agent ? yield* this.#controlled(conversationId, agent.listen(), agent, signal) : null;
  }

  #controlled(conversationId: string, answer: AnswerStream, agent: AgentProcess, signal: AbortSignal): AnswerStream {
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
}

/**
 * After such a command the agent writes to a new session. The next load would resume the old one, and lose all since.
 */
function refuseSessionSwitch({ program }: CodingSession, { prompt }: TurnRequest): void {
  const [command = ""] = prompt.text.trim().split(/\s/, 1);
  if (!presetOf(program.id)?.sessionSwitches?.includes(command)) return;
  throw new Error(
    `${command} would move ${program.label} to a session that Rejoin cannot resume. Start a new conversation instead.`,
  );
}
