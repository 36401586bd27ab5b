import { basename, dirname, join, parse, resolve } from "node:path";
import type { Clock, MessagePatch, Problem, Project, TranscriptAgent, Usage } from "@rejoin/protocol";
import { readHeader } from "./disk/read-header.ts";
import { resolveRoot } from "./disk/resolve-root.ts";
import { plainPathOf } from "./disk/source-file.ts";
import { listTranscriptsAround } from "./disk/transcripts-around.ts";
import { withSlashes } from "./disk/walk.ts";
import type { Environment } from "./environment.ts";
import type { Format, Header } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";
import { ProjectResolver } from "./project/project-resolver.ts";
import { MAX_ANCESTORS, MISSING_BASE_NOTICE, TranscriptReader } from "./read/transcript-reader.ts";

export interface Inspection {
  sourceId: string | null;
  parentSourceId: string | null;
  title: string;
  project: Project | null;
  branch: string | null;
  skipped: boolean;
  reason: string | null;
  damagedLines: number;
  problems: Problem[];
  usage: Usage;
  messages: MessagePatch[];
}

/** What an import would make of a file, with no server. */
export async function inspect(
  file: string,
  agent: TranscriptAgent,
  environment: Environment,
  clock: Clock,
): Promise<Inspection> {
  const path = join(await resolveRoot(dirname(resolve(file))), basename(file));
  const format = FORMATS[agent];
  const { stats, ...found } = await format.storage.open(path, async (source) => ({
    stats: source.stats,
    ...(await readHeader(source, path, format)),
  }));
  const { header } = found;
  const isSubagent = Boolean(header?.parentSourceId);
  const reader = new TranscriptReader(format, { defaultTime: stats.mtimeMs, isSubagent });

  const { ancestors, isWhole } = await findAncestors(path, header, format);
  if (!isWhole) reader.conversation.notice(MISSING_BASE_NOTICE);
  const messages = new Map<string, MessagePatch>();
  for (const part of [...ancestors, { path, bytes: undefined }]) {
    reader.beginFile(part.path === path ? "current" : "inherited");
    await format.storage.open(part.path, async (source) => {
      for await (const bytes of source.pieces(part.bytes)) {
        for (const op of reader.push(bytes)) {
          if (op.type === "message.put") messages.set(op.message.id, op.message);
          else if (op.type === "message.delete") messages.delete(op.id);
        }
      }
    });
  }
  return {
    sourceId: header?.sourceId ?? null,
    parentSourceId: header?.parentSourceId ?? null,
    title: (header && (await format.findTitle?.(withSlashes(path)))) || reader.conversation.title,
    project: header && (await new ProjectResolver(environment, clock).resolve(header.workspace)),
    branch: header?.branch ?? null,
    skipped: header === null,
    reason: found.header ? null : found.reason,
    damagedLines: reader.damagedLines,
    problems: reader.problems,
    usage: reader.conversation.turns.total,
    messages: header ? [...messages.values()] : [],
  };
}

/** The files that a fork continues, oldest first. They are looked for by name, in the agent's folders around it. */
async function findAncestors(
  path: string,
  header: Header | null,
  format: Format,
): Promise<{ ancestors: { path: string; bytes: number }[]; isWhole: boolean }> {
  const ancestors: { path: string; bytes: number }[] = [];
  let base = header?.base;
  const candidates = base ? await listTranscriptsAround(path, format) : [];
  while (base && ancestors.length < MAX_ANCESTORS) {
    const { sourceId, bytes } = base;
    const next = candidates.find((candidate) => parse(plainPathOf(candidate)).name.endsWith(sourceId));
    if (!next) break;
    ancestors.unshift({ path: next, bytes });
    base = (await format.storage.open(next, (source) => readHeader(source, next, format))).header?.base;
  }
  return { ancestors, isWhole: !base };
}
