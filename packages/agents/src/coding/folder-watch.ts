import type { AgentEvent } from "../agent.ts";

/** Notes what one turn does to its folder's files. Neither method fails. */
export interface FolderWatch {
  /** Once the folder is trusted, and before the agent has its prompt. */
  begin(folder: string, signal: AbortSignal): Promise<AgentEvent[]>;
  /** However the turn has ended. It gives nothing unless `begin` was called. */
  end(): Promise<AgentEvent[]>;
}
