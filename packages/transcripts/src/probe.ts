import { readdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { type Probe, TranscriptAgent } from "@rejoin/protocol";
import { isMissing } from "./disk/source-file.ts";
import { type Environment, isUuid, type SessionStore } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";

interface Findings {
  /** The root had something in it. An empty one is likelier to be the wrong place than a place that has lost it all. */
  isInUse: boolean;
  unreadable: number;
}

/**
 * Whether an agent still has a session, from listings alone. `environment` is the one that the agent itself will get.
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
  if (!isUuid(sessionId))
    return { existence: sessions.withoutUuid, detail: "That is not a session's id, which is a UUID." };

  const env = { ...environment.env, ...(configDir?.trim() && { [sessions.variable]: configDir }) };
  const roots = format.roots({ ...environment, env });
  // It would mean one folder here and another to the agent. It is not repeated, since a variable can hold anything.
  if (!roots.every(isAbsolute))
    return { existence: "indeterminate", detail: "The agent's folder is given as a relative path." };

  const findings: Findings = { isInUse: false, unreadable: 0 };
  for (const root of roots) {
    const path = await search(root, sessions.depth, (name) => sessions.isFileOf(sessionId, name), findings);
    if (path) return { existence: "present", detail: `It is at ${path}.`, path };
  }
  const [where] = roots;
  if (findings.unreadable > 0) {
    return {
      existence: "indeterminate",
      detail: `It was not found, but ${findings.unreadable} of the folders at ${where} could not be read.`,
    };
  }
  if (!findings.isInUse) return { existence: "indeterminate", detail: `${where} is missing or empty.` };
  return { existence: "absent", detail: `No folder at ${where} has it.` };
}

/** Unlike an import this follows links, as the agent does. It reads no file. */
async function search(
  folder: string,
  depth: SessionStore["depth"],
  isWanted: (name: string) => boolean,
  findings: Findings,
): Promise<string | null> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    if (!isMissing(error)) findings.unreadable++;
    return [];
  });
  const below = { least: depth.least - 1, most: depth.most - 1 };
  for (const entry of entries) {
    const path = join(folder, entry.name);
    findings.isInUse ||= !entry.name.startsWith(".");
    if (depth.least <= 0 && !entry.isDirectory() && isWanted(entry.name)) return path;
    const found = depth.most > 0 && !entry.isFile() && (await search(path, below, isWanted, findings));
    if (found) return found;
  }
  return null;
}
