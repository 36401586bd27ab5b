import { appendFile, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { newDraftIn } from "../../disk/drafts.ts";

/** No setting makes Gemini CLI delete a session that is younger. */
const LEAST_RETENTION_MS = 24 * 60 * 60 * 1000;
/** The same words inside a string would have their quotes escaped. */
const LAST_UPDATED = /(?<="lastUpdated": ?")[^"]*/g;

/**
 * As it starts, Gemini CLI deletes the sessions whose `lastUpdated` is old, whatever their files' times. So a restored
 * one is dated anew: by one more line, or in a document, which has no room for that, in the field itself.
 */
export async function keepFromCleanUp(path: string, now: Date): Promise<void> {
  // Latin-1 gives each byte back as it was.
  const text = await readFile(path, "latin1");
  const isDocument = /^\W*\{\r?\n/.test(text);
  const dates = text.match(LAST_UPDATED) ?? [];
  const date = dates.at(isDocument ? 0 : -1);
  if (!date || now.getTime() - Date.parse(date) < LEAST_RETENTION_MS) return;
  if (!isDocument) {
    const line = JSON.stringify({ $set: { lastUpdated: now } });
    return appendFile(path, `${text.endsWith("\n") ? "" : "\n"}${line}\n`);
  }
  const draft = newDraftIn(dirname(path));
  const dated = text.replace(new RegExp(LAST_UPDATED.source), now.toISOString());
  await writeFile(draft, dated, { encoding: "latin1", mode: 0o600, flush: true });
  await rename(draft, path);
}
