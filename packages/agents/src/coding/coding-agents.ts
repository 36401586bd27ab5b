import {
  type Arguments,
  earlierThan,
  type ServerCall,
  type ServerCalls,
  type ServerLink,
  type ServerReply,
  type TurnRequest,
} from "@rejoin/link";
import { type Cancel, type Clock, Listeners, type Obstacle, RejoinError, type SessionStatus } from "@rejoin/protocol";
import type { Environment } from "@rejoin/transcripts";
import type { AgentEvent, CutShort } from "../agent.ts";
import type { Seam } from "../seam.ts";
import { AgentError, AgentProcess } from "./agent-process.ts";
import {
  type CodingSession,
  type Examination,
  examine,
  folderOf,
  hasNothingToLose,
  unloadable,
} from "./examination.ts";
import { askForTrust } from "./folder-trust.ts";
import { LoadedSessions } from "./loaded-sessions.ts";
import { openElsewhere } from "./open-elsewhere.ts";
import { presetOf } from "./presets.ts";
import { ProcessPool } from "./process-pool.ts";
import { Programs } from "./programs.ts";
import { needsSeed, promptText, seamOf, seededPrompt, seedNotice } from "./prompt-text.ts";
import { SessionDamage } from "./session-damage.ts";

/** The slowest preset takes some ten seconds, and a first start by `npx` much longer. */
export const START_MS = 120_000;

export interface CodingAgentsOptions {
  server: ServerLink;
  /** What agents are given, and so also where their sessions are looked for. */
  environment: Environment;
  adaptersFolder: string;
  maxAgents: number;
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
  readonly programs: Programs;
  readonly #options: CodingAgentsOptions;
  readonly #pool: ProcessPool;
  /** By conversation, why its last load failed. Only a load can tell, so it stands until the next. */
  readonly #refusals = new Map<string, Obstacle>();
  readonly #loaded: LoadedSessions;
  readonly #damage = new SessionDamage();

  constructor(options: CodingAgentsOptions) {
    const { environment, adaptersFolder, maxAgents, clock } = options;
    this.#options = options;
    this.programs = new Programs(environment.env, adaptersFolder);
    this.#loaded = new LoadedSessions(environment, clock);
    this.#pool = new ProcessPool(maxAgents, clock);
    for (const news of [this.programs.changed, this.#pool.ended]) news.add(() => this.changed.emit());
  }

  /** Something other than a turn is under way, such as a repair or an install. */
  get isBusy(): boolean {
    return this.#pool.isAnyInUse || this.programs.isInstalling;
  }

  async status(conversationId: string): Promise<SessionStatus> {
    const session = await this.#readSession(conversationId);
    const agent = session.program.id;
    if (this.#pool.isInUse(conversationId)) return { agent, process: "working", probe: null, obstacle: null };
    const { probe, obstacle } = await this.#examine(session);
    const process = session.idle ? "idle" : null;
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
    await Promise.all([this.#pool.close(), this.programs.close()]);
  }

  async *answer(turn: TurnRequest, signal: AbortSignal): AsyncGenerator<AgentEvent> {
    const { conversationId, turnId } = turn;
    const giveBack = await this.#pool.take(conversationId);
    const stop = (): void => void this.#pool.end(conversationId);
    signal.addEventListener("abort", stop);
    let isSound = false;
    try {
      this.changed.emit();
      const session = await this.#options.server.persevere(() => this.#readSession(conversationId), signal);
      const request = { ...turn, earlier: earlierThan(turn, session.history) };
      refuseSessionSwitch(session, request);
      const { agent, isNew } = yield* this.#open(session, signal);
      await this.#tell("noteDelivery", { conversationId, turnId, sessionId: agent.sessionId }, signal);
      const isSeeded = isNew && needsSeed(request);
      if (isSeeded) yield seedNotice(session.program.label);
      signal.throwIfAborted();
      const text = isSeeded ? seededPrompt(request) : promptText(request);
      const cutShort = yield* this.#prompt(agent, session, text, seamOf(request));
      await this.#loaded.note(agent, session.program, session.history);
      isSound = cutShort?.status !== "failed";
      if (cutShort) throw cutShort;
    } finally {
      signal.removeEventListener("abort", stop);
      // After a failure there is no knowing what state it is in. A new one also sees a new sign-in.
      if (!isSound || signal.aborted) await this.#pool.end(conversationId);
      await this.#options.backups.refresh(conversationId);
      giveBack();
      this.changed.emit();
    }
  }

  async *#prompt(
    agent: AgentProcess,
    session: CodingSession,
    text: string,
    seam: Seam | null,
  ): AsyncGenerator<AgentEvent, CutShort | null> {
    try {
      return yield* agent.prompt(text, seam);
    } catch (error) {
      if (!(error instanceof AgentError) || error.reason !== "forgotten") throw error;
      throw await this.#noteUnloadable(session, agent.sessionId, error);
    }
  }

  /** Gives an agent that has the conversation's session, or says why there can be none. No prompt is spent on that. */
  async *#open(
    session: CodingSession,
    signal: AbortSignal,
  ): AsyncGenerator<AgentEvent, { agent: AgentProcess; isNew: boolean }> {
    const { conversation, program, idle, isUpToDate } = session;
    const { environment, clock } = this.#options;
    this.#refusals.delete(conversation.id);
    const { sessionId, obstacle } = await this.#examine(session);
    if (obstacle) throw new Error(obstacle.message);
    if (isUpToDate && idle?.isUsable && idle.sessionId === sessionId) return { agent: idle, isNew: false };

    const conversationId = conversation.id;
    if (!session.isFolderTrusted) {
      yield* askForTrust(conversation.workspace ?? "", program.label, signal);
      await this.#tell("trustFolder", { conversationId }, signal);
    }
    const { folder, gone } = await folderOf(session, sessionId, environment);
    if (gone)
      yield { type: "notice", text: `This session had moved to ${gone}, which is gone. It goes on in ${folder}.` };
    const env = { ...(await presetOf(program.id)?.variables?.(environment, folder)), ...environment.env };
    const mustWait = !this.#pool.hasRoomFor(conversationId);
    if (mustWait) yield roomNotice(this.#pool.limit);
    const start = (): AgentProcess => new AgentProcess(program, folder, { ...environment, env });
    const agent = await this.#pool.replace(conversationId, start, signal);
    if (mustWait) yield { type: "retract" };
    let cancelTimeout: Cancel | undefined;
    const timeout = new Promise<never>((_, reject) => {
      const advice = `It may be waiting for you to sign in: on its machine, ${program.signIn}.`;
      const complaint = `${program.label} did not start within ${START_MS / 1000} seconds. ${advice}`;
      cancelTimeout = clock.after(START_MS, () => reject(new Error(`${complaint} ${agent.tree.lastWords}`.trim())));
    });
    const ready = this.#attach(agent, session, sessionId).then(() => agent.settleMode());
    await Promise.race([ready, timeout]).finally(cancelTimeout);
    const isNew = agent.sessionId !== sessionId;
    // The session before it was never answered, and the new one's transcript is to be this conversation's.
    if (isNew && conversation.source) await this.#tell("discardBackup", { conversationId }, signal);
    return { agent, isNew };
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
