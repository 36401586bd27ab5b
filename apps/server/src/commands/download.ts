import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { RejoinError, WireError } from "@rejoin/protocol";
import * as z from "zod";
import { findServer } from "../server-address.ts";
import type { RemoteOptions } from "./remote.ts";

const Refusal = z.object({ error: WireError });

/** For the routes whose reply is a file. `save` reads it to its end. */
export async function download(
  { dataDir }: RemoteOptions,
  { method, path }: { method: string; path: string },
  save: (body: Readable) => Promise<void>,
): Promise<void> {
  const { url, token } = findServer(dataDir, process.env);
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(new URL(path, url), { method, headers }).catch((cause) => {
    throw new Error(`The server at ${url} could not be reached.`, { cause });
  });
  if (!response.ok) {
    const refusal = Refusal.safeParse(await response.json().catch(() => null)).data;
    throw refusal ? RejoinError.fromWire(refusal.error) : new Error(`The server answered ${response.status}.`);
  }
  await save(Readable.fromWeb(response.body as ReadableStream)).catch((cause: NodeJS.ErrnoException) => {
    // A failure to write names its own cause.
    throw cause.syscall ? cause : new Error("The download broke off. The server's log may say why.", { cause });
  });
}
