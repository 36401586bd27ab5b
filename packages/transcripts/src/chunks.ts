import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { brotliCompress, brotliDecompress, constants } from "node:zlib";
import { type Chunk, MAX_CHUNK_BYTES, RejoinError } from "@rejoin/protocol";

/** Quality 4 would save a sixth of the space, and take three times as long. */
const BROTLI_QUALITY = 1;
// Each buffer of output is a trip to the thread pool and back.
const OUTPUT_BUFFER_BYTES = 256 * 1024;
/** nginx refuses a request of over 1 MiB unless it is told otherwise. This leaves room for the names that go with a load. */
const MAX_LOAD_BYTES = 850_000;
const MAX_PATHS = 1000;

export const sha256 = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

export async function pack(offset: number, bytes: Buffer): Promise<Chunk> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
  const brotli = await promisify(brotliCompress)(bytes, { params, chunkSize: OUTPUT_BUFFER_BYTES });
  return { offset, size: bytes.length, sha256: sha256(bytes), brotli: brotli.toString("base64") };
}

/** As many of the first bytes as one request can carry. Text compresses well enough to go whole, and an image does not. */
export async function packForRequest(offset: number, bytes: Buffer): Promise<Chunk> {
  const chunk = await pack(offset, bytes);
  const share = MAX_LOAD_BYTES / chunk.brotli.length;
  // A little short of the share, so that it seldom takes a third try.
  return share >= 1 ? chunk : packForRequest(offset, bytes.subarray(0, Math.floor(0.95 * share * bytes.length)));
}

/** In lists that one request each can carry. */
export function* pathsByRequest(paths: string[]): Generator<string[]> {
  let list: string[] = [];
  let bytes = 0;
  for (const path of paths) {
    const size = Buffer.byteLength(JSON.stringify(path)) + 1;
    if (list.length === MAX_PATHS || bytes + size > MAX_LOAD_BYTES) {
      yield list;
      [list, bytes] = [[], 0];
    }
    list.push(path);
    bytes += size;
  }
  if (list.length > 0) yield list;
}

/** The original bytes, once they are known to be the ones that the chunk names. */
export async function unpack(chunk: Chunk): Promise<Buffer> {
  const options = { maxOutputLength: MAX_CHUNK_BYTES, chunkSize: OUTPUT_BUFFER_BYTES };
  const bytes = await promisify(brotliDecompress)(Buffer.from(chunk.brotli, "base64"), options).catch(() => null);
  if (bytes?.length === chunk.size && sha256(bytes) === chunk.sha256) return bytes;
  throw new RejoinError("invalid_query", `The chunk at byte ${chunk.offset} is damaged: it does not match its hash.`);
}
