import { appendFile, readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { replaceFile } from "../../disk/replace-file.ts";
import { SourceFile } from "../../disk/source-file.ts";

/** No setting makes Gemini CLI delete a session that is younger. */
const LEAST_RETENTION_MS = 24 * 60 * 60 * 1000;
const END_BYTES = 64 * 1024;
/** The same words inside a string would have their quotes escaped. */
const LAST_UPDATED = /(?<="lastUpdated": ?")[^"]*/g;

/**
 * As it starts, Gemini CLI deletes the sessions whose `lastUpdated` is old, whatever their files' times. So a restored
 * one is dated anew: by one more line, or in a document, which has no room for that, in the field itself.
 */
export async function keepFromCleanUp(path: string, now: Date): Promise<void> {
  const [start = "", end = ""] = await SourceFile.use(path, async (file) => {
    const ends = [await file.read(0, END_BYTES), await file.read(Math.max(0, file.size - END_BYTES), END_BYTES)];
    return ends.map(String);
  });
  const isDocument = /^\W*\{\r?\n/.test(start);
  const date = isDocument ? start.match(LAST_UPDATED)?.[0] : end.match(LAST_UPDATED)?.at(-1);
  if (now.getTime() - Date.parse(date ?? "") < LEAST_RETENTION_MS) return;
  if (!isDocument) {
    const line = JSON.stringify({ $set: { lastUpdated: now } });
    return appendFile(path, `${end.endsWith("\n") ? "" : "\n"}${line}\n`);
  }
  // Latin-1 gives each byte back as it was.
  const dated = (await readFile(path, "latin1")).replace(new RegExp(LAST_UPDATED.source), now.toISOString());
  await replaceFile(path, Readable.from([Buffer.from(dated, "latin1")]), null);
}
