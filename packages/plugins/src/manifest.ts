import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { MANIFEST_FILE, Manifest, parseJson, RejoinError, validate } from "@rejoin/protocol";

export async function readManifest(folder: string): Promise<Manifest> {
  try {
    // Unlike `readFile`, the decoder drops a byte-order mark.
    return validate(Manifest, parseJson(new TextDecoder().decode(await readFile(join(folder, MANIFEST_FILE)))));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const missing = code === "ENOENT" || code === "ENOTDIR";
    throw new RejoinError(
      "invalid_query",
      missing ? `The folder has no ${MANIFEST_FILE}.` : `${MANIFEST_FILE}: ${message}`,
    );
  }
}
