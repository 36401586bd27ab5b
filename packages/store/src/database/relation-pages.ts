// Reads a table or an index of the embedded database from its files.
import { open } from "node:fs/promises";

export const PAGE_BYTES = 8192;
const PAGES_PER_FILE = 131_072;
const PAGES_AT_ONCE = 32;

/** The last page can be short. Each page's bytes are valid only until the next is asked for. */
export async function* pagesOf(path: string, from = 0): AsyncGenerator<[number: number, page: Buffer]> {
  const buffer = Buffer.allocUnsafeSlow(PAGES_AT_ONCE * PAGE_BYTES);
  for (let part = Math.floor(from / PAGES_PER_FILE); ; part++) {
    const file = await open(part === 0 ? path : `${path}.${part}`).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
    });
    if (!file) return;
    try {
      const first = part * PAGES_PER_FILE;
      for (let next = Math.max(from, first), isFull = true; isFull; next += PAGES_AT_ONCE) {
        const { bytesRead } = await file.read(buffer, 0, buffer.length, (next - first) * PAGE_BYTES);
        for (let at = 0; at < bytesRead; at += PAGE_BYTES) {
          yield [next + at / PAGE_BYTES, buffer.subarray(at, Math.min(at + PAGE_BYTES, bytesRead))];
        }
        isFull = bytesRead === buffer.length;
      }
    } finally {
      await file.close();
    }
  }
}

/** Those of the `suspects` that fail `test` when they are read again. A page that is not there is given as empty. */
export async function recheck(
  path: string,
  suspects: number[],
  test: (number: number, page: Buffer) => boolean,
): Promise<number[]> {
  const left = new Set(suspects);
  const [first, last] = [suspects[0] ?? 0, suspects.at(-1) ?? 0];
  const failed: number[] = [];
  for await (const [number, page] of pagesOf(path, first)) {
    if (left.delete(number) && !test(number, page)) failed.push(number);
    if (number >= last) break;
  }
  return [...failed, ...[...left].filter((number) => !test(number, Buffer.alloc(0)))];
}
