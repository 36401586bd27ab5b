import type { JsonObject } from "@rejoin/protocol";
import { unfoldDocuments } from "../../read/documents.ts";
import { asObject, asText } from "../../read/fields.ts";
import { JsonLines } from "../../read/json-lines.ts";
import { Memory } from "../../read/memory.ts";
import { messagesIn } from "./records.ts";

/**
 * Joins what a session's file held to what it went on with. Gemini CLI replays the lines, and several kinds take
 * messages away, so a later one is kept only as far as it leaves the earlier messages alone. A document cannot be added
 * to, and is written as lines.
 */
export async function* joinGemini(
  old: AsyncIterable<Buffer>,
  sequels: AsyncIterable<Buffer>[],
): AsyncGenerator<Buffer> {
  const earlier = new Set<string>();
  for (const file of [old, ...sequels]) {
    const toLines = unfoldDocuments(new Memory());
    const lines = new JsonLines();
    const own = new Set<string>();
    let endsLine = true;
    for await (const piece of file) {
      const bytes = toLines(piece);
      let text = "";
      for (const record of lines.push(bytes)) {
        for (const { id } of messagesIn(record)) if (!earlier.has(asText(id))) own.add(asText(id));
        if (file !== old) for (const kept of harmless(record, own)) text += `${JSON.stringify(kept)}\n`;
      }
      const joined = file === old ? bytes : Buffer.from(text);
      if (joined.length > 0) endsLine = joined.at(-1) === 0x0a;
      yield joined;
    }
    if (!endsLine) yield Buffer.from("\n");
    for (const id of own) earlier.add(id);
  }
}

/** What stands for a record in the joined file. `own` has the ids of the messages that only its own file has. */
function harmless(record: JsonObject, own: Set<string>): JsonObject[] {
  const isOwn = (id: unknown): boolean => own.has(asText(id));
  // A rewind to a message that is not there takes them all away.
  if ("$rewindTo" in record) return isOwn(record.$rewindTo) ? [record] : [];
  if (record.$patch) {
    const { removeIds, orderIds, ...patch } = asObject(record.$patch);
    return [
      { $patch: { ...patch, removeIds: [removeIds].flat().filter(isOwn), orderIds: [orderIds].flat().filter(isOwn) } },
    ];
  }
  const { lastUpdated, summary, directories, memoryScratchpad } = asObject(record.$set ?? record);
  const fields = { lastUpdated, summary, directories, memoryScratchpad };
  const messages = messagesIn(record).filter(({ id, type }) => isOwn(id) || type === "gemini");
  return Object.values(fields).some(Boolean) ? [...messages, { $set: fields }] : messages;
}
