import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { RejoinError } from "@rejoin/protocol";
import type * as z from "zod";
import { type ArchiveSummary, FORMAT_VERSION, Header, Marker } from "./format.ts";

const NEWLINE = 0x0a;
const OPENING_BRACE = 0x7b;
const MAX_HEADER_BYTES = 64 * 1024;
/** Over the largest row: 16 MiB of text in which JSON escapes every character. */
const MAX_LINE_BYTES = 128 * 1024 * 1024;

export type Entry = ["header", Header] | ["row", Buffer] | Exclude<Marker, ["end", string]>;

const refuse = (why: string): RejoinError => new RejoinError("invalid_query", why);
const foreign = (): RejoinError =>
  refuse('It is not an archive that "rejoin backup" wrote, or has been converted since.');
const cutShort = (): RejoinError => refuse("The archive is cut short.");
const damaged = (sign: string): RejoinError => refuse(`The archive is damaged: ${sign}.`);

/** Reads all of an archive, and throws unless it is whole. */
export async function checkArchive(file: string): Promise<ArchiveSummary> {
  const summary: ArchiveSummary = { schema: "", createdAt: "", rows: {}, lost: [] };
  let table = "";
  for await (const [kind, value] of readArchive(file)) {
    if (kind === "header") Object.assign(summary, { schema: value.schema, createdAt: value.createdAt });
    if (kind === "table") table = value;
    if (kind === "lost") summary.lost.push(value);
    if (kind === "table" || kind === "row") summary.rows[table] = (summary.rows[table] ?? -1) + 1;
  }
  return summary;
}

/** Damage may show only at the end, so nothing that it gives can be trusted until it has ended without throwing. */
export async function* readArchive(file: string): AsyncGenerator<Entry> {
  const found = await stat(file).catch((error: NodeJS.ErrnoException) => {
    throw refuse(error.code === "ENOENT" ? "There is no such file." : error.message);
  });
  if (!found.isFile()) throw refuse("It is not a file.");
  if (found.size === 0) throw refuse("The file is empty.");

  const digest = createHash("sha256");
  let part = "header" as "header" | "body" | "after";
  try {
    const text = pipeline(createReadStream(file), createGunzip({ chunkSize: 256 * 1024 }), () => {});
    for await (const line of linesOf(text, () => (part === "header" ? MAX_HEADER_BYTES : MAX_LINE_BYTES))) {
      if (part === "after") throw damaged("something follows its end");
      if (part === "header") {
        const header = parse(Header, line);
        if (!header) throw foreign();
        part = "body";
        if (header.version > FORMAT_VERSION) throw madeByNewerRelease(`format ${header.version}`);
        yield ["header", header];
      } else if (line[0] === OPENING_BRACE) {
        yield ["row", line];
      } else {
        const marker = parse(Marker, line);
        if (!marker) throw damaged("a line cannot be read");
        if (marker[0] !== "end") yield marker;
        else if (marker[1] === digest.copy().digest("hex")) part = "after";
        else throw damaged("its digest does not match");
      }
      digest.update(line);
    }
  } catch (error) {
    if (error instanceof RejoinError) throw error;
    const { code, message, syscall } = error as NodeJS.ErrnoException;
    if (syscall) throw refuse(message);
    if (code === "Z_BUF_ERROR") throw cutShort();
    const isGzip = code === "Z_DATA_ERROR" && message !== "incorrect header check";
    throw part === "header" && !isGzip ? foreign() : damaged(message);
  }
  if (part !== "after") throw part === "header" ? foreign() : cutShort();
}

export function madeByNewerRelease(sign: string): RejoinError {
  return refuse(`The archive was made by a newer Rejoin (${sign}). Upgrade this one.`);
}

function parse<Schema extends z.ZodType>(schema: Schema, line: Buffer): z.output<Schema> | undefined {
  try {
    return line.length > MAX_HEADER_BYTES ? undefined : schema.parse(JSON.parse(line.toString()));
  } catch {
    return undefined;
  }
}

/** Each with its newline. Node's own reader has no bound on a line, and also splits at characters that a row may hold. */
async function* linesOf(chunks: AsyncIterable<Buffer>, maxBytes: () => number): AsyncGenerator<Buffer> {
  let begun: Buffer[] = [];
  let begunBytes = 0;
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE) + 1; end > 0; end = chunk.indexOf(NEWLINE, start) + 1) {
      const rest = chunk.subarray(start, end);
      yield begunBytes > 0 ? Buffer.concat([...begun, rest]) : rest;
      [begun, begunBytes, start] = [[], 0, end];
    }
    begun.push(chunk.subarray(start));
    begunBytes += chunk.length - start;
    if (begunBytes > maxBytes()) throw new Error("a line is too long");
  }
  if (begunBytes > 0) yield Buffer.concat(begun);
}
