// What has to be true of a session's file before an agent is asked to resume it.
import { readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { type MessagePatch, TranscriptAgent } from "@rejoin/protocol";
import { readHeader } from "./disk/read-header.ts";
import { resolveRoot } from "./disk/resolve-root.ts";
import { readSmallFile } from "./disk/source-file.ts";
import type { Environment } from "./environment.ts";
import { FORMATS } from "./formats/index.ts";
import { asCount, asText, parseObject } from "./read/fields.ts";
import { JsonLines } from "./read/json-lines.ts";
import { TranscriptReader } from "./read/transcript-reader.ts";
import type { Opened } from "./storage/storage.ts";

const TAIL_BYTES = 1024 * 1024;

/** The probe follows links, as an agent does, so what it has found may be behind one. */
async function openFound<Result>(
  agent: TranscriptAgent,
  file: string,
  work: (source: Opened, path: string) => Promise<Result>,
): Promise<Result> {
  const path = await resolveRoot(file);
  return FORMATS[agent].storage.open(path, (source) => work(source, path));
}

/** It grows with the session, and is 0 for one that cannot be read. */
export function sizeOf(agent: TranscriptAgent, file: string): Promise<number> {
  return openFound(agent, file, async ({ stats }) => stats.size).catch(() => 0);
}

/** Whether the file has nothing that anyone said. One that cannot be read is left for its agent to judge. */
export async function isStub(agent: TranscriptAgent, file: string): Promise<boolean> {
  const format = FORMATS[agent];
  const reader = new TranscriptReader(format, { isSubagent: true });
  try {
    return await openFound(agent, file, async (source, path) => {
      if ((await readHeader(source, path, format)).header?.base) return false;
      for await (const bytes of source.pieces()) {
        for (const _ of reader.push(bytes)) if (reader.conversation.facts.hasSubstance) return false;
      }
      return true;
    });
  } catch {
    return false;
  }
}

/** Whether the file has a prompt that is past both marks. One that cannot be read has none. */
export async function hasPromptAfter(
  agent: TranscriptAgent,
  file: string,
  after: { size: number; time: number },
): Promise<boolean> {
  const reader = new TranscriptReader(FORMATS[agent]);
  const isLaterPrompt = ({ role, kind, createdAt }: MessagePatch): boolean =>
    role === "user" && kind === "text" && Date.parse(createdAt ?? "") > after.time;
  try {
    return await openFound(agent, file, async (source) => {
      for await (const bytes of source.pieces(undefined, after.size)) {
        for (const op of reader.push(bytes)) if (op.type === "message.put" && isLaterPrompt(op.message)) return true;
      }
      return false;
    });
  } catch {
    return false;
  }
}

/** The folder that the session has moved to, if it has. One that cannot be read has not. */
export async function movedTo(agent: TranscriptAgent, file: string): Promise<string | null> {
  if (!FORMATS[agent].sessions?.canMove) return null;
  const reader = new TranscriptReader(FORMATS[agent]);
  try {
    await openFound(agent, file, async (source) => {
      for await (const bytes of source.pieces()) Array.from(reader.push(bytes));
    });
    return reader.conversation.facts.movedTo;
  } catch {
    return null;
  }
}

/** When a usage limit that was met after `since` resets. Null if the file's end does not say, or cannot be read. */
export async function findReset(agent: TranscriptAgent, file: string, since: number): Promise<number | null> {
  const { resetIn } = FORMATS[agent];
  if (!resetIn) return null;
  const lines = new JsonLines();
  let seconds = 0;
  await openFound(agent, file, async (source) => {
    for await (const bytes of source.pieces(undefined, Math.max(0, source.stats.size - TAIL_BYTES))) {
      for (const record of lines.push(bytes))
        if (Date.parse(asText(record.timestamp)) >= since) seconds = resetIn(record) || seconds;
    }
  }).catch(() => {});
  return seconds ? seconds * 1000 : null;
}

export interface Holder {
  pid: number;
  since: number;
}

/** The processes that have told their agent that they have the session open. One that was killed stays listed. */
export async function listHolders(agent: string, sessionId: string, environment: Environment): Promise<Holder[]> {
  const { data: known } = TranscriptAgent.safeParse(agent);
  const registry = known && FORMATS[known].sessions?.registry?.(environment);
  const folder = registry && (await realpath(registry).catch(() => null));
  if (!folder) return [];
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^\d+\.json$/.test(name));
  const entries = await Promise.all(
    names.map(async (name) => parseObject((await readSmallFile(join(folder, name))) ?? "")),
  );
  return entries.flatMap((entry) =>
    entry?.sessionId === sessionId ? { pid: asCount(entry.pid), since: asCount(entry.startedAt) } : [],
  );
}
