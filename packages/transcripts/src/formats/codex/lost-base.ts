// Only a fork's header names its source. But the fork's ordinals and its running total of tokens both go on from the
// source's, and together they give the place away.
import { basename } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import { readLines } from "../../disk/read-lines.ts";
import { SourceFile } from "../../disk/source-file.ts";
import { asCount, asObject, asText } from "../../read/fields.ts";
import { UUID } from "../format.ts";
import { TURN_ENDS } from "./events.ts";

interface HistoryBase {
  thread_id: string;
  end_ordinal_exclusive: number;
  end_byte_offset: number;
}

/** Null for a rollout that is no fork, or whose source is not among the `others`. `next` is its first record. */
export async function findLostBase(file: SourceFile, next: JsonObject, others: string[]): Promise<HistoryBase | null> {
  const tokens = asCount(next.ordinal) > 1 && (await readInheritedTokens(file));
  if (!tokens) return null;
  const found: HistoryBase[] = [];
  for (const other of others) {
    const rolloutId = basename(other).match(UUID)?.at(-1);
    // One that cannot be read cannot be resumed either.
    const end = await SourceFile.use(other, (source) => findEnd(source, next, tokens)).catch(() => null);
    if (rolloutId && end) found.push({ thread_id: rolloutId, ...end });
  }
  return found.sort((a, b) => b.end_ordinal_exclusive - a.end_ordinal_exclusive)[0] ?? null;
}

/** What had been used before the rollout's first request. */
async function readInheritedTokens(file: SourceFile): Promise<number> {
  for await (const { records } of readLines(file)) {
    const [record = {}] = records;
    const total = tokensIn(record, "total_token_usage");
    if (total) return total - tokensIn(record, "last_token_usage");
  }
  return 0;
}

/** The last place before `next` at which the source had used that many tokens. */
async function findEnd(
  source: SourceFile,
  next: JsonObject,
  tokens: number,
): Promise<Omit<HistoryBase, "thread_id"> | null> {
  // The lost header had an ordinal of its own.
  const lastOrdinal = asCount(next.ordinal) - 2;
  let used = 0;
  let end: Omit<HistoryBase, "thread_id"> | null = null;
  for await (const { records, place } of readLines(source)) {
    const record = records.at(-1);
    if (!record) continue;
    const { ordinal, timestamp, payload } = record;
    used = tokensIn(record, "total_token_usage") || used;
    if (typeof ordinal !== "number" || ordinal > lastOrdinal || used > tokens) break;
    if (asText(timestamp) > asText(next.timestamp)) break;
    // Lines may have been lost with the header, so a turn's end outranks an ordinal in the turn after it.
    const isEnd = TURN_ENDS.includes(asObject(payload).type) || (ordinal === lastOrdinal && !end);
    if (isEnd && used === tokens) end = { end_ordinal_exclusive: ordinal + 1, end_byte_offset: place.end };
  }
  return end;
}

const tokensIn = ({ payload }: JsonObject, figure: string): number =>
  asCount(asObject(asObject(asObject(payload).info)[figure]).total_tokens);
