import type { AgentEvent } from "../agent.ts";

/** Notes what one turn does to its folder's files. No method fails. */
export interface FolderWatch {
  /**
   * Call it once the folder is trusted, and before the agent has its prompt. `earlierIds` are the checkpoints of the
   * conversation's turns, including any that a fork has inherited.
   */
  begin(folder: string, signal: AbortSignal, earlierIds?: string[]): Promise<AgentEvent[]>;
  /** The files that a person has restored from a checkpoint without the agent knowing. `begin` fills it. */
  readonly untoldPaths: string[];
  /** The agent has been told of `untoldPaths`. Otherwise the next turn has them too. */
  markTold(): void;
  /** Call it however the turn has ended. It gives nothing unless `begin` was called. */
  end(): Promise<AgentEvent[]>;
}
