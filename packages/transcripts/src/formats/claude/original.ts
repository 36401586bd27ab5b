// Sending a session to the background copies it into a new file. Some versions leave no mark of that in either file,
// and then only the ids that their lines share tell which session a copy goes on from.
import { readdir } from "node:fs/promises";
import { posix } from "node:path";
import { SourceFile } from "../../disk/source-file.ts";

const LINE_ID = /"uuid": ?"([^"]+)"/g;
const HEAD_BYTES = 256 * 1024;
const MAX_COMPARED_BYTES = 64 * 1024 * 1024;

interface Original {
  /** Of its file, without the ending. */
  name: string;
  /** How much of it was copied. */
  bytes: number;
}

/** A header is read whenever its file grows, and what was copied never changes. */
const found = new Map<string, Promise<Original | null>>();

export function findOriginal(path: string, firstId: string): Promise<Original | null> {
  const key = `${path} ${firstId}`;
  const original = found.get(key) ?? search(path, firstId);
  found.set(key, original);
  return original;
}

async function search(path: string, firstId: string): Promise<Original | null> {
  const folder = posix.dirname(path);
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^(?!agent-).*\.jsonl$/.test(name));
  for (const name of names.sort()) {
    const sibling = posix.join(folder, name);
    const head = await readStart(sibling, HEAD_BYTES);
    if (!idsIn(head).some(([, id]) => id === firstId) || /"sessionKind": ?"bg"/.test(head)) continue;

    const copied = new Set(idsIn(await readStart(path, MAX_COMPARED_BYTES)).map(([, id]) => id));
    const original = await readStart(sibling, MAX_COMPARED_BYTES);
    // The original can have gone on too, and those lines are no part of the copy.
    const last = idsIn(original).findLast(([, id]) => copied.has(id));
    const bytes = last ? original.indexOf("\n", last.index) + 1 : 0;
    if (bytes > 0) return { name: posix.basename(name, ".jsonl"), bytes };
  }
  return null;
}

const idsIn = (text: string): RegExpExecArray[] => [...text.matchAll(LINE_ID)];

/** One character to a byte. A file that cannot be read is reported when its own turn comes to be imported. */
function readStart(path: string, bytes: number): Promise<string> {
  return SourceFile.use(path, async (file) => (await file.read(0, bytes)).toString("latin1")).catch(() => "");
}
