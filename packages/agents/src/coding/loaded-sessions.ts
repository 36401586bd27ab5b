import { type Clock, isPrompt, type Message, TranscriptAgent } from "@rejoin/protocol";
import { type Environment, hasPromptAfter, probe, sizeOf } from "@rejoin/transcripts";
import type { AgentProcess } from "./agent-process.ts";
import { type Program, probedAs } from "./programs.ts";
import { isImported } from "./prompt-text.ts";

interface FileMark {
  agent: TranscriptAgent;
  path: string;
  size: number;
  time: number;
}

interface Loaded {
  lastImportedPrompt: string | undefined;
  file: FileMark | null;
}

/**
 * What each agent's process knew when its last turn ended. A process reads its session's file only at load. Suppose
 * that the person then goes on in a terminal, or the file is deleted. If the old process were prompted again, it would
 * write a history that lacks those turns for good. So a process that is not up to date is replaced.
 */
export class LoadedSessions {
  readonly #environment: Environment;
  readonly #clock: Clock;
  readonly #loaded = new WeakMap<AgentProcess, Loaded>();

  constructor(environment: Environment, clock: Clock) {
    this.#environment = environment;
    this.#clock = clock;
  }

  /** `history` is as it was when the turn began. */
  async note(agent: AgentProcess, program: Program, history: Message[]): Promise<void> {
    const file = await this.#mark(program, agent.sessionId);
    this.#loaded.set(agent, { lastImportedPrompt: lastImportedPrompt(history), file });
  }

  async isUpToDate(agent: AgentProcess, history: Message[]): Promise<boolean> {
    const loaded = this.#loaded.get(agent);
    if (!loaded || loaded.lastImportedPrompt !== lastImportedPrompt(history)) return false;
    const { file } = loaded;
    if (!file) return true;
    return (await sizeOf(file.agent, file.path)) >= file.size && !(await hasPromptAfter(file.agent, file.path, file));
  }

  async #mark(program: Program, sessionId: string): Promise<FileMark | null> {
    const { path } = await probe(probedAs(program), sessionId, this.#environment);
    if (!path) return null;
    const agent = TranscriptAgent.parse(program.id);
    return { agent, path, size: await sizeOf(agent, path), time: this.#clock.now() };
  }
}

function lastImportedPrompt(history: Message[]): string | undefined {
  return history.findLast((message) => isPrompt(message) && isImported(message))?.id;
}
