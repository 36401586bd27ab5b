import type * as acp from "@agentclientprotocol/sdk/unstable";
import { listProcesses, mayBeListening, signalAll, untilGone } from "./process-table.ts";
import type { ProcessTree } from "./process-tree.ts";
import { terminalOutputOf } from "./session-updates.ts";

/** `ps` gives a process's age in whole seconds, and a call is announced a little before or after its command starts. */
const START_SLACK_MS = 2000;
/** What Codex adds to a command's output once it has gone back to it, and waited for more. */
const CODEX_POLL = "\n\n";

/** The commands that an agent has run. Agents give each a process group of its own, and no id to find it by. */
export class ShellCommands {
  /** As of the last `check`, a command has outlived its call. */
  isAnyRunning = false;
  readonly #tree: ProcessTree;
  /** When each unfinished command began, by its call's id. This is real time, as a process's age is. */
  readonly #unfinished = new Map<string, number>();
  /** The calls that the agent is waiting for. It has left the others running, and moved on. */
  readonly #awaited = new Set<string>();
  /** The command that it dealt with last, unless it has done something else since. */
  #lastId = "";
  #firstAt = Number.POSITIVE_INFINITY;

  constructor(tree: ProcessTree) {
    this.#tree = tree;
  }

  hear(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "usage_update" || update.sessionUpdate === "agent_message_chunk")
      this.#awaited.clear();
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    const { toolCallId: id, status, kind } = update;
    if (update.sessionUpdate === "tool_call" && kind === "execute") this.#begin(id);
    if (update.sessionUpdate === "tool_call" || terminalOutputOf(update._meta) === CODEX_POLL) this.#lastId = id;
    if (status === "completed" || status === "failed") this.#unfinished.delete(id);
  }

  /** The agent has begun a turn or asked a question, so it is waiting for none of its commands. */
  moveOn(): void {
    this.#awaited.clear();
    this.#lastId = "";
  }

  /** A command that needs permission starts only once the answer has come, so it is timed from then. */
  async whileAsking<Answer>(id: string, answer: Promise<Answer>): Promise<Answer> {
    const isCommand = this.#unfinished.delete(id);
    return answer.finally(() => isCommand && this.#begin(id));
  }

  /**
   * Finds the commands that the agent is waiting for, which Codex would leave running after a stop. Call it before the
   * turn is cancelled, and call the function that it gives afterwards, to end them.
   */
  async findAwaited(): Promise<() => Promise<void>> {
    const isSure = this.#awaited.size > 0;
    const starts = (isSure ? [...this.#awaited] : [this.#lastId]).flatMap((id) => this.#unfinished.get(id) ?? []);
    const all = starts.length > 0 ? await listProcesses() : [];
    const own = new Set(all.filter(({ group }) => group === this.#tree.root.pid).map(({ pid }) => pid));
    const leaders = all
      .filter(({ pid, group, parent }) => pid === group && own.has(parent))
      .sort((a, b) => b.startedAt - a.startedAt || b.pid - a.pid);
    const doomed = new Set<number>();
    for (const start of starts) {
      const leader = leaders.find(
        ({ pid, startedAt }) => !doomed.has(pid) && Math.abs(startedAt - start) <= START_SLACK_MS,
      );
      if (leader) doomed.add(leader.pid);
    }
    for (const ancestor of doomed) for (const { pid, parent } of all) if (parent === ancestor) doomed.add(pid);
    const targets = [...doomed].flatMap((pid) => [-pid, pid]);
    return async () => {
      // Codex does not say when it goes back to wait for a slow command. So its last one goes too, unless that is a server.
      if (!isSure && (await mayBeListening([...doomed]))) return;
      signalAll(targets, "SIGTERM");
      await untilGone([...doomed]);
      signalAll(targets, "SIGKILL");
    };
  }

  /**
   * Updates `isAnyRunning`. An agent's own helpers, such as a language server, do not count. They are older than its
   * first command, or are in its own process group.
   */
  async check(): Promise<void> {
    if (this.#firstAt === Number.POSITIVE_INFINITY) return;
    const [members, all] = await Promise.all([this.#tree.members(), listProcesses()]);
    this.isAnyRunning = all.some(
      ({ pid, group, startedAt }) =>
        members.includes(pid) && group !== this.#tree.root.pid && startedAt >= this.#firstAt - START_SLACK_MS,
    );
  }

  #begin(id: string): void {
    this.#unfinished.set(id, Date.now());
    this.#awaited.add(id);
    this.#firstAt = Math.min(this.#firstAt, Date.now());
  }
}
