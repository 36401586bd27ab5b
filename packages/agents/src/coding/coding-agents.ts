import {
  type Cancel,
  type Clock,
  type Conversation,
  Listeners,
  type Obstacle,
  RejoinError,
  type SessionStatus,
} from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import type { Environment } from "@rejoin/transcripts";
import type { Agent, AgentEvent, CutShort, TurnKey, TurnRequest } from "../agent.ts";
import type { Seam } from "../seam.ts";
import { earlierThan, readHistory } from "../turns/history.ts";
import { AgentError, AgentProcess } from "./agent-process.ts";
import { type Examination, examine, folderOf, hasNothingToLose, type Subject, unloadable } from "./examination.ts";
import { FolderTrust } from "./folder-trust.ts";
import { Memories } from "./memories.ts";
import { openElsewhere } from "./open-elsewhere.ts";
import { presetOf } from "./presets.ts";
import { ProcessPool } from "./process-pool.ts";
import { Programs } from "./programs.ts";
import { needsSeed, promptText, seamOf, seededPrompt, seedNotice } from "./prompt-text.ts";
import { SessionDamage } from "./session-damage.ts";

/** The slowest preset takes some ten seconds, and a first start by `npx` much longer. */
export const START_MS = 120_000;

export interface CodingAgentsOptions {
  store: Store;
  /** What agents are given, and so also where their sessions are looked for. */
  environment: Environment;
  adaptersFolder: string;
  backups: {
    /** Brings a conversation's backup up to date with its file. */
    refresh(conversationId: string): Promise<void>;
    isBegunHere(conversation: Conversation): boolean;
    discard(conversationId: string): Promise<void>;
    setAside(conversation: Conversation): Promise<void>;
    restore(request: { id: string; replace: boolean }): Promise<unknown>;
  };
  clock: Clock;
  onError(error: unknown): void;
}

/** Coding agents' sessions: each is checked, loaded, prompted and shut down here. */
export class CodingAgents {
  /** A session's status may be different now. */
  readonly changed = new Listeners();
  readonly programs: Programs;
  readonly trust: FolderTrust;
  readonly #options: CodingAgentsOptions;
  readonly #pool: ProcessPool;
  /** By conversation, why its last load failed. Only a load can tell, so it stands until the next. */
  readonly #refusals = new Map<string, Obstacle>();
  readonly #memories: Memories;
  readonly #damage: SessionDamage;
  readonly #stopListening: Cancel;

  constructor(options: CodingAgentsOptions) {
    const { store, environment, adaptersFolder, clock } = options;
    this.#options = options;
    this.programs = new Programs(store.settings, environment.env, adaptersFolder);
    this.programs.changed.add(() => this.changed.emit());
    this.trust = new FolderTrust(store.settings);
    this.#memories = new Memories(environment, clock);
    this.#damage = new SessionDamage(store);
    this.#pool = new ProcessPool(clock, () => this.changed.emit());
    this.#stopListening = store.commits.add(({ conversationId, readers }) => {
      if (readers.length === 0) void this.#pool.end(conversationId);
    });
  }

  /** One that is not ready is found too. Its turn then fails, and says what to do. */
  async find(id: string): Promise<Agent | undefined> {
    const program = await this.programs.find(id);
    const answer: Agent["answer"] = (request, signal) => this.#answer(request, signal);
    return program && { id, label: program.label, description: program.detail, answer };
  }

  /** Lets an imported conversation take prompts, from the agent that wrote it. */
  async adopt({ id, agent, source }: Conversation): Promise<void> {
    if (agent || !source || !(await this.programs.find(source.agent))) return;
    await this.#update(id, { agent: source.agent });
  }

  async status(conversationId: string): Promise<SessionStatus> {
    const subject = await this.#subjectOf(conversationId);
    const agent = subject.program.id;
    if (this.#pool.isInUse(conversationId)) return { agent, process: "working", probe: null, obstacle: null };
    const { probe, obstacle } = await this.#examine(subject);
    const process = subject.idle ? "idle" : null;
    return { agent, process, probe, obstacle: obstacle ?? this.#refusals.get(conversationId) ?? null };
  }

  restore(conversationId: string): Promise<void> {
    return this.#betweenTurns(conversationId, async (subject) => {
      const { obstacle } = await this.#examine(subject);
      if (obstacle?.reason === "elsewhere") throw new RejoinError("conflict", obstacle.message);
      await this.#options.backups.restore({ id: conversationId, replace: true });
    });
  }

  reseed(conversationId: string): Promise<void> {
    return this.#betweenTurns(conversationId, async ({ conversation, isBegunHere }) => {
      if (!isBegunHere) throw new RejoinError("conflict", "It has a backup, which can be restored instead.");
      await this.#options.backups.setAside(conversation);
      await this.#update(conversationId, { sessionId: null });
    });
  }

  async acceptDamage(conversationId: string): Promise<void> {
    await this.#examine(await this.#subjectOf(conversationId));
    this.#damage.accept(conversationId);
    this.changed.emit();
  }

  release(conversationId: string): Promise<void> {
    return this.#betweenTurns(conversationId, async () => {});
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
    this.#stopListening();
    await Promise.all([this.#pool.close(), this.programs.close()]);
  }

  async *#answer(turn: TurnRequest, signal: AbortSignal): AsyncGenerator<AgentEvent> {
    const { conversationId } = turn;
    const giveBack = await this.#pool.take(conversationId);
    const stop = (): void => void this.#pool.end(conversationId);
    signal.addEventListener("abort", stop);
    let isSound = false;
    try {
      this.changed.emit();
      const subject = await this.#subjectOf(conversationId);
      const request = { ...turn, earlier: earlierThan(turn, subject.history) };
      refuseSessionSwitch(subject, request);
      const { agent, isNew } = yield* this.#open(subject, signal);
      await this.#noteDelivery(turn, agent.sessionId);
      const isSeeded = isNew && needsSeed(request);
      if (isSeeded) yield seedNotice(subject.program.label);
      signal.throwIfAborted();
      const text = isSeeded ? seededPrompt(request) : promptText(request);
      const cutShort = yield* this.#prompt(agent, subject, text, seamOf(request));
      await this.#memories.note(agent, subject.program, subject.history);
      isSound = cutShort?.status !== "failed";
      if (cutShort) throw cutShort;
    } finally {
      signal.removeEventListener("abort", stop);
      // After a failure there is no knowing what state it is in. A new one also sees a new sign-in.
      if (!isSound || signal.aborted) await this.#pool.end(conversationId);
      await this.#options.backups.refresh(conversationId).catch(this.#options.onError);
      giveBack();
      this.changed.emit();
    }
  }

  async *#prompt(
    agent: AgentProcess,
    subject: Subject,
    text: string,
    seam: Seam | null,
  ): AsyncGenerator<AgentEvent, CutShort | null> {
    try {
      return yield* agent.prompt(text, seam);
    } catch (error) {
      if (!(error instanceof AgentError) || error.reason !== "forgotten") throw error;
      throw await this.#noteUnloadable(subject, agent.sessionId, error);
    }
  }

  /** Gives an agent that has the conversation's session, or says why there can be none. No prompt is spent on that. */
  async *#open(
    subject: Subject,
    signal: AbortSignal,
  ): AsyncGenerator<AgentEvent, { agent: AgentProcess; isNew: boolean }> {
    const { conversation, program, idle, isUpToDate } = subject;
    const { environment, clock } = this.#options;
    this.#refusals.delete(conversation.id);
    const { sessionId, obstacle } = await this.#examine(subject);
    if (obstacle) throw new Error(obstacle.message);
    if (isUpToDate && idle?.isUsable && idle.sessionId === sessionId) return { agent: idle, isNew: false };

    const workspace = conversation.workspace ?? "";
    // One that has been started here before was trusted then.
    if (!conversation.sessionId) yield* this.trust.require(workspace, program.label, signal);
    const { folder, gone } = await folderOf(subject, sessionId, environment);
    if (gone)
      yield { type: "notice", text: `This session had moved to ${gone}, which is gone. It goes on in ${folder}.` };
    const env = { ...(await presetOf(program.id)?.variables?.(environment, folder)), ...environment.env };
    const agent = await this.#pool.replace(conversation.id, () => {
      signal.throwIfAborted();
      return new AgentProcess(program, folder, { ...environment, env });
    });
    let cancelTimeout: Cancel | undefined;
    const timeout = new Promise<never>((_, reject) => {
      const advice = `It may be waiting for you to sign in: on the server, ${program.signIn}.`;
      const complaint = `${program.label} did not start within ${START_MS / 1000} seconds. ${advice}`;
      cancelTimeout = clock.after(START_MS, () => reject(new Error(`${complaint} ${agent.tree.lastWords}`.trim())));
    });
    const ready = this.#attach(agent, subject, sessionId).then(() => agent.settleMode());
    await Promise.race([ready, timeout]).finally(cancelTimeout);
    const isNew = agent.sessionId !== sessionId;
    // The session before it was never answered, and the new one's transcript is to be this conversation's.
    if (isNew && conversation.source) await this.#options.backups.discard(conversation.id);
    return { agent, isNew };
  }

  async #attach(agent: AgentProcess, subject: Subject, sessionId: string | null): Promise<void> {
    await agent.initialize();
    if (!sessionId) return agent.begin();
    try {
      await agent.load(sessionId);
    } catch (error) {
      if (!(error instanceof AgentError) || error.reason === "signedOut" || error.reason === "crashed") throw error;
      const { program } = subject;
      if (error.reason === "held") throw new Error(openElsewhere(`${program.label} says that it is in use`).message);
      if (hasNothingToLose(subject)) return agent.begin();
      throw await this.#noteUnloadable(subject, sessionId, error);
    }
  }

  async #noteUnloadable(subject: Subject, sessionId: string, cause: AgentError): Promise<Error> {
    const obstacle = await unloadable(subject, sessionId, cause.message, this.#options.environment);
    if (obstacle.remedy) this.#refusals.set(subject.conversation.id, obstacle);
    return new Error(obstacle.message);
  }

  #betweenTurns(conversationId: string, work: (subject: Subject) => Promise<void>): Promise<void> {
    return this.withoutAgent(conversationId, async () => work(await this.#subjectOf(conversationId)));
  }

  #examine(subject: Subject): Promise<Examination> {
    return examine(subject, { ...this.#options, damage: this.#damage });
  }

  async #subjectOf(conversationId: string): Promise<Subject> {
    const { store, backups, onError } = this.#options;
    await backups.refresh(conversationId).catch(onError);
    const conversation = await store.getConversation({ conversationId, userId: null });
    const program = await this.programs.find(conversation.agent ?? conversation.source?.agent ?? "");
    if (!program) throw new RejoinError("not_found", "No coding agent is set up for this conversation.");
    // A member can write messages, and must not thereby give orders to the owner's agent.
    const { messages: history } = await readHistory(store, conversationId, { authors: ["driver", "importer"] });
    const idle = this.#pool.find(conversationId);
    const isUpToDate = idle !== undefined && (await this.#memories.isUpToDate(idle, history));
    return { conversation, program, history, idle, isUpToDate, isBegunHere: backups.isBegunHere(conversation) };
  }

  /** Before the prompt is sent, so that all which the agent then writes to disk is known for what it is. */
  #noteDelivery({ conversationId, turnId }: TurnKey, sessionId: string): Promise<void> {
    return this.#options.store.mutate({
      conversationId,
      userId: null,
      needs: { turns: [turnId] },
      apply(draft) {
        if (draft.turn(turnId)?.status !== "running") throw new RejoinError("conflict", "The turn has ended.");
        const { host } = draft.putTurn({ id: turnId, delivered: true }, "driver");
        const { conversation } = draft;
        if (conversation.sessionId !== sessionId || conversation.host !== host)
          draft.putConversation({ sessionId, host });
      },
    });
  }

  #update(conversationId: string, fields: { agent?: string; sessionId?: null }): Promise<void> {
    const { store } = this.#options;
    return store.mutate({ conversationId, userId: null, needs: {}, apply: (draft) => draft.putConversation(fields) });
  }
}

/** All that followed it would be forgotten at the next load, which would resume the old session. */
function refuseSessionSwitch({ program }: Subject, { prompt }: TurnRequest): void {
  const [command = ""] = prompt.text.trim().split(/\s/, 1);
  if (!presetOf(program.id)?.sessionSwitches?.includes(command)) return;
  throw new Error(
    `${command} would move ${program.label} to a session that Rejoin cannot resume. Start a new conversation instead.`,
  );
}
