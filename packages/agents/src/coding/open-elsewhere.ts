import { type Clock, type Message, type Obstacle, RejoinError } from "@rejoin/protocol";
import { type Environment, listHolders, listWriters, type SessionFile } from "@rejoin/transcripts";
import { GRACE_MS } from "./grace.ts";
import { endsWithin, hasInEnvironment, listOwnProcesses, START_TIME_SLACK_MS } from "./process-table.ts";
import { MARK_VARIABLE } from "./process-tree.ts";
import { isImported } from "./prompt-text.ts";

/** An agent that gives no other sign, such as one in a container, is taken to be at work this long after a line. */
export const RECENT_WRITE_MS = 15_000;

export interface SessionInUse {
  agent: string;
  sessionId: string;
  history: Message[];
  environment: Environment;
  /** The processes of Rejoin's own agent for it. */
  ours: number[];
}

/** Why a session seems to be open in another program, or null if nothing suggests it. */
export async function signOfOtherWriter(session: SessionInUse, clock: Clock): Promise<string | null> {
  const { agent, sessionId, history, environment, ours } = session;
  const [holders, processes] = await Promise.all([listHolders(agent, sessionId, environment), listOwnProcesses()]);
  const other = processes.find(({ pid, startTime, cmd = "" }) => {
    if (ours.includes(pid)) return false;
    // A process that is younger than the entry has only inherited a dead one's number.
    const isListed = holders.some((one) => one.pid === pid && Number(startTime) <= one.since + START_TIME_SLACK_MS);
    return isListed || isResuming(cmd.split(" "), agent, sessionId);
  });
  if (other && (await endsSoon(other.pid))) return signOfOtherWriter({ ...session, ours: [...ours, other.pid] }, clock);
  if (other) return `process ${other.pid} has it`;

  const last = history.findLast(isImported);
  const isRecent = last && Math.abs(clock.now() - Date.parse(last.updatedAt)) < RECENT_WRITE_MS;
  return isRecent ? "another program wrote to it a moment ago" : null;
}

export function openElsewhere(sign: string): Obstacle {
  const message = `This conversation seems to be open in a terminal: ${sign}. Quit it there, so that two do not write to it.`;
  return { reason: "elsewhere", message, remedy: null };
}

/** Before a session's file is replaced. A process that held the old one open would go on writing to that. */
export async function assertClosed(
  { agent, sessionId, path }: SessionFile,
  { environment, clock }: { environment: Environment; clock: Clock },
): Promise<void> {
  const [writer] = await listWriters(path);
  const sign = writer
    ? `process ${writer} has it`
    : sessionId && (await signOfOtherWriter({ agent, sessionId, environment, history: [], ours: [] }, clock));
  if (sign) throw new RejoinError("conflict", openElsewhere(sign).message, { reason: "elsewhere" });
}

/** Whether a process has ended since it was listed. A killed host's agent is waited for, since it is on its way out. */
async function endsSoon(pid: number): Promise<boolean> {
  if (process.platform !== "linux") return false;
  const isLeftover = await hasInEnvironment(pid, MARK_VARIABLE);
  return endsWithin(pid, isLeftover ? 2 * GRACE_MS : 0);
}

/** The agent's name is the first word, or follows an interpreter's. A fork only reads the session. */
function isResuming(words: string[], agent: string, sessionId: string): boolean {
  const isAgent = words.slice(0, 2).some((word) => word.split("/").at(-1)?.replace(/\.js$/, "") === agent);
  const namesIt = words.some((word) => word === sessionId || word.endsWith(`=${sessionId}`));
  return isAgent && namesIt && !words.includes("fork") && !words.includes("--fork-session");
}
