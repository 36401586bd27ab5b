import { Readable } from "node:stream";
import { RejoinError } from "@rejoin/protocol";
import type { Call } from "./handler.ts";

/**
 * The body of a download that is read from the store as it is sent. If a read fails it is too late for a status, and a
 * download that simply ended would look whole. So the connection is broken instead.
 */
export function streamedBody(parts: AsyncIterable<string | Buffer>, { http, onError }: Call): ReadableStream {
  async function* guarded(): AsyncGenerator<string | Buffer> {
    try {
      yield* parts;
    } catch (error) {
      http.env.outgoing.destroy();
      // A conversation that is deleted during its download is no failure of the server's.
      if (RejoinError.from(error).code !== "not_found") onError(error);
    }
  }
  return Readable.toWeb(Readable.from(guarded(), { objectMode: false })) as ReadableStream;
}
