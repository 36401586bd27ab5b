import { callPatiently } from "@rejoin/link";
import { Listeners, type Obstacle, RejoinError } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";
import { AgentError } from "./agent-connection.ts";
import type { AgentProcess } from "./agent-process.ts";
import {
  type CodingSession,
  type Examination,
  examine,
  folderOf,
  hasNothingToLose,
  unloadable,
} from "./examination.ts";
import { askForTrust } from "./folder-trust.ts";
import { type InheritanceParts, inheritSession } from "./inheritance.ts";
import { LoadedSessions } from "./loaded-sessions.ts";
import { openElsewhere } from "./open-elsewhere.ts";
import type { ProcessPool } from "./process-pool.ts";
import type { Programs } from "./programs.ts";
import { SessionDamage } from "./session-damage.ts";
import { starterOf, unlessTooSlow } from "./starting.ts";

interface SessionOpenerOptions extends InheritanceParts {
  backups: { refresh(conversationId: string): Promise<void> };
}

/** Finds out what state a conversation's session is in, and gets it loaded into an agent's process. */
export class SessionOpener {
  /** A new process has its session. `isUsual` if the session is new too, and the person has chosen no mode for it. */
  readonly opened = new Listeners<{ conversationId: string; agent: AgentProcess; isUsual: boolean }>();
  /** By conversation, why its last load failed. Only a load can tell, so the reason stands until the next. */
  readonly refusals = new Map<string, Obstacle>();
  readonly loaded: LoadedSessions;
  readonly damage = new SessionDamage();
  readonly #options: SessionOpenerOptions;
  readonly #programs: Programs;
  readonly #pool: ProcessPool;

  constructor(options: SessionOpenerOptions, programs: Programs, pool: ProcessPool) {
    this.loaded = new LoadedSessions(options.environment, options.clock);
    this.#options = options;
    this.#programs = programs;
    this.#pool = pool;
  }

  async read(conversationId: string): Promise<CodingSession> {
    const { server, backups } = this.#options;
    await backups.refresh(conversationId);
    const record = await server.call("readSession", { conversationId });
    const { agent, source } = record.conversation;
    const program = await this.#programs.find(agent ?? source?.agent ?? "", record.custom);
    if (!program) throw new RejoinError("not_found", "No coding agent is set up for this conversation.");
    const idle = this.#pool.find(conversationId);
    const isUpToDate = idle !== undefined && (await this.loaded.isUpToDate(idle, record.history));
    return { ...record, program, idle, isUpToDate };
  }

  examine(session: CodingSession): Promise<Examination> {
    return examine(session, { ...this.#options, damage: this.damage });
  }

  /** Gives an agent that has the conversation's session, or throws why there can be none. It sends no prompt. */
  async *open(
    session: CodingSession,
    turnId: string,
    signal: AbortSignal,
  ): AsyncGenerator<AgentEvent, { agent: AgentProcess; isNew: boolean }> {
    const { conversation, program, idle, isUpToDate } = session;
    const { server, environment, clock } = this.#options;
    this.refusals.delete(conversation.id);
    const { sessionId: ownId, obstacle } = await this.examine(session);
    if (obstacle) throw new Error(obstacle.message);
    if (isUpToDate && idle?.isUsable && idle.sessionId === ownId) return { agent: idle, isNew: false };

    const conversationId = conversation.id;
    if (!session.isFolderTrusted) {
      yield* askForTrust(conversation.workspace ?? "", program.label, signal);
      await callPatiently(server, "trustFolder", { conversationId }, signal);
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
    const hasChosenMode = Object.hasOwn(conversation.options, agent.options.find("mode")?.id ?? "");
    this.opened.emit({ conversationId, agent, isUsual: isNew && !hasChosenMode });
    // The earlier session was never answered. Its backup goes, so that the new session's can be this conversation's.
    if (isNew && conversation.source) await callPatiently(server, "discardBackup", { conversationId }, signal);
    return { agent, isNew };
  }

  /** Gives the error to show, and remembers the failure if there is a remedy to offer. */
  async noteUnloadable(session: CodingSession, sessionId: string, cause: AgentError): Promise<Error> {
    const obstacle = await unloadable(session, sessionId, cause.message, this.#options.environment);
    if (obstacle.remedy) this.refusals.set(session.conversation.id, obstacle);
    return new Error(obstacle.message);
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
      throw await this.noteUnloadable(session, sessionId, error);
    }
  }
}

function roomNotice(limit: number): AgentEvent {
  const text = `Waiting for room: this machine runs ${limit === 1 ? "one agent" : `${limit} agents`} at a time.`;
  return { type: "notice", text, isPassing: true };
}
