import { isAbsolute } from "node:path";
import { type Probe, TranscriptAgent } from "@rejoin/protocol";
import type { Environment } from "./environment.ts";
import { FORMATS } from "./formats/index.ts";
import type { Findings } from "./storage/storage.ts";

/**
 * Whether an agent still has a session. `environment` is the one that the agent itself will get.
 * Only `absent` is grounds for refusing, so it is said only once every place has really been seen.
 */
export async function probe(
  agent: string,
  sessionId: string,
  environment: Environment,
  configDir?: string,
): Promise<Probe & { path?: string }> {
  const { data: known } = TranscriptAgent.safeParse(agent);
  const format = known && FORMATS[known];
  if (!format?.sessions) return { existence: "indeterminate", detail: "This agent has no probe." };
  const { sessions } = format;
  if (!sessions.isId(sessionId)) return { existence: sessions.otherIds, detail: "That is not like a session's id." };

  const env = { ...environment.env, ...(configDir?.trim() && { [sessions.variable]: configDir }) };
  const asConfigured = { ...environment, env };
  const roots = format.roots(asConfigured);
  // It would mean one folder here and another to the agent. It is not repeated, since a variable can hold anything.
  if (!roots.every(isAbsolute))
    return { existence: "indeterminate", detail: "The agent's folder is given as a relative path." };

  const findings: Findings = { isInUse: false, unreadable: 0 };
  for (const root of roots) {
    const path = await sessions.find(sessionId, root, findings, asConfigured);
    if (path) return { existence: "present", detail: `It is at ${path}.`, path };
  }
  const [where] = roots;
  if (findings.unreadable > 0) {
    return {
      existence: "indeterminate",
      detail: `It was not found, but ${findings.unreadable} of the places at ${where} could not be read.`,
    };
  }
  if (!findings.isInUse) return { existence: "indeterminate", detail: `${where} is missing or empty.` };
  return { existence: "absent", detail: `Nothing at ${where} has it.` };
}
