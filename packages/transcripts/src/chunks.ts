import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { brotliCompress, brotliDecompress, constants } from "node:zlib";
import { type Chunk, MAX_CHUNK_BYTES, RejoinError } from "@rejoin/protocol";

/** Quality 4 would save a sixth of the space, and take three times as long. */
const BROTLI_QUALITY = 1;
// Each buffer of output is a trip to the thread pool and back.
const OUTPUT_BUFFER_BYTES = 256 * 1024;

export const sha256 = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

export async function pack(offset: number, bytes: Buffer): Promise<Chunk> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
  const brotli = await promisify(brotliCompress)(bytes, { params, chunkSize: OUTPUT_BUFFER_BYTES });
  return { offset, size: bytes.length, sha256: sha256(bytes), brotli: brotli.toString("base64") };
}

/** The original bytes, once they are known to be the ones that the chunk names. */
export async function unpack(chunk: Chunk): Promise<Buffer> {
  const options = { maxOutputLength: MAX_CHUNK_BYTES, chunkSize: OUTPUT_BUFFER_BYTES };
  const bytes = await promisify(brotliDecompress)(Buffer.from(chunk.brotli, "base64"), options).catch(() => null);
  if (bytes?.length === chunk.size && sha256(bytes) === chunk.sha256) return bytes;
  throw new RejoinError("invalid_query", `The chunk at byte ${chunk.offset} is damaged: it does not match its hash.`);
}
