// Gives an agent a new session that is the start of an old one. The agents' own way to fork is not used: it needs the
// old file on the same machine, and given an anchor that it does not know, it can copy everything and say nothing.
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { JsonObject, TranscriptAgent } from "@rejoin/protocol";
import { replaceFile } from "./disk/replace-file.ts";
import type { Environment } from "./environment.ts";
import type { Copying, NewSession } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";
import { joinRevisions } from "./join-revisions.ts";
import { asText } from "./read/fields.ts";
import { JsonLines } from "./read/json-lines.ts";

interface Cut {
  agentTurnId: string | null;
  until: number;
  since: number;
}

export interface CopyOptions extends NewSession {
  agent: TranscriptAgent;
  cut: Cut;
  /** The old session's revisions, oldest first. It is called twice. */
  read(): AsyncIterable<Buffer>[];
  environment: Environment;
  /** Called once the copy is written. The file appears under its name only after this resolves. */
  beforeShown(): Promise<unknown>;
}

/** False, with nothing written, if the agent's files cannot be cut, or the session lacks some of what it should keep. */
export async function copySession(options: CopyOptions): Promise<boolean> {
  const format = FORMATS[options.agent];
  const { copying } = format;
  if (!copying) return false;
  async function* records(): AsyncGenerator<JsonObject> {
    const [old, ...sequels] = options.read();
    const lines = new JsonLines();
    for await (const bytes of old && sequels.length > 0 ? joinRevisions(format, old, sequels) : (old ?? []))
      yield* lines.push(bytes);
  }
  const count = await countKept(records(), options.cut, copying);
  if (count === 0) return false;

  const copy = async function* (): AsyncGenerator<Buffer> {
    let left = count;
    for await (const record of records()) {
      const adapted = copying.adapt(record, options);
      if (adapted) yield Buffer.from(`${JSON.stringify(adapted)}\n`);
      if (--left === 0) return;
    }
  };
  const path = join(format.roots(options.environment)[0], copying.pathOf(options));
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await replaceFile(path, copy(), null, async () => void (await options.beforeShown()));
  return true;
}

/**
 * How many records come before the cut, or 0 if those lack the last answer that the fork shows. The cut is before the
 * turn that has the agent's id. Failing that, it is before the turn that began exactly at `until`, or else the first
 * one after.
 */
async function countKept(
  records: AsyncIterable<JsonObject>,
  { agentTurnId, until, since }: Cut,
  copying: Copying,
): Promise<number> {
  const found: { byId?: number; atTime?: number; afterTime?: number } = {};
  let [count, answeredAt] = [0, Number.POSITIVE_INFINITY];
  /** Where the latest turn began, while nothing has answered it. Its first records come just before its prompt. */
  let opening: number | undefined;
  for await (const record of records) {
    const time = Date.parse(asText(record.timestamp));
    const turnId = copying.turnBegunBy(record);
    const isAnswer = copying.isAnswer(record);
    if (turnId !== null) opening = count;
    if (turnId && turnId === agentTurnId) found.byId ??= count;
    if (time === until && !isAnswer) found.atTime ??= opening;
    if (time >= until) found.afterTime ??= isAnswer ? count : (opening ?? count);
    if (isAnswer && time >= since) answeredAt = Math.min(answeredAt, count);
    if (isAnswer) opening = undefined;
    count++;
  }
  const kept = found.byId ?? found.atTime ?? found.afterTime ?? count;
  return answeredAt < kept ? kept : 0;
}
