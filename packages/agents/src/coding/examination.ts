// Whether a conversation's agent can take a prompt, found out without starting it.
import { stat } from "node:fs/promises";
import type { SessionRecord } from "@rejoin/link";
import { type Clock, type Conversation, type Obstacle, type Probe, TranscriptAgent } from "@rejoin/protocol";
import { type Environment, findReset, isStub, movedTo, probe } from "@rejoin/transcripts";
import type { AgentProcess } from "./agent-process.ts";
import { openElsewhere, signOfOtherWriter } from "./open-elsewhere.ts";
import { type Program, probedAs } from "./programs.ts";
import { hasAnswers, hasRealAnswers, hasUnansweredSeed } from "./prompt-text.ts";
import type { SessionDamage } from "./session-damage.ts";

/** What the server knows of a conversation's session, and what this machine does. */
export interface CodingSession extends SessionRecord {
  program: Program;
  /** Its agent, if that is still up. */
  idle: AgentProcess | undefined;
  /** That agent knows all that its session's file holds, and the file is still there. */
  isUpToDate: boolean;
}

export interface Examination {
  /** Null if a new session is to be begun. */
  sessionId: string | null;
  probe: Probe | null;
  obstacle: Obstacle | null;
}

interface ExaminationParts {
  environment: Environment;
  clock: Clock;
  damage: SessionDamage;
}

export async function examine(session: CodingSession, parts: ExaminationParts): Promise<Examination> {
  const { conversation, program, history, transcript, idle, isUpToDate } = session;
  const { environment, clock, damage } = parts;
  const isBlank = !transcript && hasUnansweredSeed(history);
  const sessionId = isBlank ? null : (conversation.sessionId ?? transcript?.sessionId ?? null);
  const unmet = (await lackOfProgramOrFolder(session)) ?? lackOfSession(session, sessionId);
  if (unmet || !sessionId) return { sessionId, probe: null, obstacle: unmet };

  const { path, ...found } = await probe(probedAs(program), sessionId, environment);
  const ours = (await idle?.tree.members()) ?? [];
  // What an agent says between turns, such as when a background task ends, is no sign of another.
  const unexplained = isUpToDate ? [] : history;
  const inUse = { agent: program.id, sessionId, history: unexplained, environment, ours };
  const sign = await signOfOtherWriter(inUse, clock);
  const examined = { sessionId, probe: found };
  if (sign) return { ...examined, obstacle: openElsewhere(sign) };

  const isEmptied = path !== undefined && (await hasLostItsHistory(session, path));
  // An agent can be slow to write its file.
  if ((found.existence !== "absent" && !isEmptied) || (isUpToDate && !transcript))
    return { ...examined, obstacle: path && transcript ? await damage.obstacleTo(session, path) : null };
  if (hasNothingToLose(session)) return { ...examined, sessionId: null, obstacle: null };
  const what = isEmptied ? "has lost this conversation's history" : "no longer has this conversation";
  return { ...examined, obstacle: withWayBack(conversation, "lost", `${program.label} ${what}.`) };
}

async function hasLostItsHistory({ conversation, program, history }: CodingSession, path: string): Promise<boolean> {
  if (conversation.disk === "replaced") return true;
  const hasOnlyRunCommands = hasAnswers(history) && !hasRealAnswers(history);
  return !hasOnlyRunCommands && isStub(TranscriptAgent.parse(program.id), path);
}

/** Where the session is to be resumed. Claude Code can move one, such as into a worktree, which may since have gone. */
export async function folderOf(
  { conversation, program }: CodingSession,
  sessionId: string | null,
  environment: Environment,
): Promise<{ folder: string; gone?: string }> {
  const workspace = conversation.workspace ?? "";
  const path = sessionId && (await probe(probedAs(program), sessionId, environment)).path;
  const moved = path && (await movedTo(TranscriptAgent.parse(program.id), path));
  if (!moved) return { folder: workspace };
  return (await isFolder(moved)) ? { folder: moved } : { folder: workspace, gone: moved };
}

/**
 * When the usage limit that has just stopped an agent resets. Its transcript gives the time more exactly than its
 * error.
 */
export async function resetOf(
  program: Program,
  sessionId: string,
  since: number,
  environment: Environment,
): Promise<number | null> {
  const { path } = await probe(probedAs(program), sessionId, environment);
  return path ? findReset(TranscriptAgent.parse(program.id), path, since) : null;
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => null))?.isDirectory() ?? false;
}

/** Agents forget a session that was never answered, and another does just as well. */
export function hasNothingToLose({ isBegunHere, history }: CodingSession): boolean {
  return isBegunHere && !hasRealAnswers(history);
}

/** For a session that its agent has failed to load. Restoring cannot help where the file is just as it was saved. */
export async function unloadable(
  session: CodingSession,
  sessionId: string,
  cause: string,
  environment: Environment,
): Promise<Obstacle> {
  const { conversation, program } = session;
  const message = `${program.label} could not load this conversation. ${cause.replace(/\.?$/, ".")}`;
  // `disk` lags when a whole store goes at once.
  const { existence } = await probe(probedAs(program), sessionId, environment);
  const isIntact = conversation.disk === "present" && (existence === "present" || !probedAs(program));
  if (!isIntact) return withWayBack(conversation, "unloadable", message);
  if (!session.isBegunHere) return { reason: "unloadable", message, remedy: null };
  return { reason: "unloadable", message: `${message} ${SEED_OFFER}`, remedy: "seed" };
}

const SEED_OFFER = "A new agent can be given the stored conversation to read, and nothing else.";

/** Adds whichever way back there is. */
function withWayBack({ source }: Conversation, reason: Obstacle["reason"], trouble: string): Obstacle {
  if (!source) return { reason, message: `${trouble} There is no backup. ${SEED_OFFER}`, remedy: "seed" };
  return { reason, message: `${trouble} Rejoin has a backup.`, remedy: "restore" };
}

async function lackOfProgramOrFolder({
  conversation: { workspace },
  program,
}: CodingSession): Promise<Obstacle | null> {
  if (program.state !== "ready") {
    const remedy = program.state === "needsAdapter" ? "install" : null;
    return { reason: "agent", message: `${program.label} is not ready. ${program.detail}`, remedy };
  }
  if (workspace && (await isFolder(workspace))) return null;
  const message = workspace ? `Its folder, ${workspace}, is not on its machine.` : "Its folder is not known.";
  return { reason: "workspace", message, remedy: null };
}

/** Only a session's latest conversation can drive it, so that one session is never loaded by two agents. */
function lackOfSession({ transcript, program }: CodingSession, sessionId: string | null): Obstacle | null {
  if (!transcript || transcript.isLatest) return null;
  const message = sessionId
    ? `${program.label} has gone on with this session in a later conversation. Continue that one.`
    : `${program.label} cannot resume a subagent. Continue its parent.`;
  return { reason: "unloadable", message, remedy: null };
}
