import type { Root, TranscriptAgent } from "@rejoin/protocol";
import { quote } from "shell-quote";
import type { Environment } from "../environment.ts";
import { claude } from "./claude/claude.ts";
import { codex } from "./codex/codex.ts";
import type { Format } from "./format.ts";
import { gemini } from "./gemini/gemini.ts";
import { opencode } from "./opencode/opencode.ts";
import { pi } from "./pi/pi.ts";

export const FORMATS: Record<TranscriptAgent, Format> = { claude, codex, gemini, opencode, pi };

/** Where each agent keeps its transcripts, by its own rules. No transcript is read to find that out. */
export function agentRoots(environment: Environment): Root[] {
  return Object.entries(FORMATS).flatMap(([agent, format]) =>
    format.roots(environment).map((dir) => ({ agent: agent as TranscriptAgent, dir })),
  );
}

/** For a POSIX shell. Agents find a session best from the folder that it began in. */
export function resumeCommand(agent: TranscriptAgent, sessionId: string, workspace: string | null): string {
  const resume = quote(FORMATS[agent].resumeCommand(sessionId));
  return workspace?.startsWith("/") ? `${quote(["cd", workspace])} && ${resume}` : resume;
}
