import type { PerMessageDeflateOptions, WebSocket } from "ws";
import type { FrameMeter } from "./frame-meter.ts";

export const COMPRESSION: PerMessageDeflateOptions = {
  // Each frame stands alone. Otherwise `ws` ignores the threshold, at both ends, and no zlib stream could be freed.
  serverNoContextTakeover: true,
  clientNoContextTakeover: true,
  // In bytes. Each reader's copy is compressed by itself, which a smaller frame does not repay.
  threshold: 4096,
  // A reader waits for this. Each chunk of output is another trip to the thread pool.
  zlibDeflateOptions: { level: 2, chunkSize: 64 * 1024 },
};

type Step = (
  this: Extension,
  data: unknown,
  isFinal: boolean,
  done: (error: Error | null, result?: Buffer) => void,
) => void;

/** What `ws` keeps for a socket that has agreed to permessage-deflate, and three fields of ours. */
interface Extension {
  compress: Step;
  decompress: Step;
  /** Closes both zlib streams. Each is made again when it is next needed. */
  cleanup(): void;
  stepsInHand: number;
  /** A client can send a message in fragments, which must all go through one stream. The server never does. */
  awaitsFragment: boolean;
  meter: FrameMeter | undefined;
}

/** All sockets share these. Closures would add to what each idle one costs. */
const FREEING = {
  compress: freeing("compress"),
  decompress: freeing("decompress"),
  stepsInHand: 0,
  awaitsFragment: false,
};

/**
 * Left alone, `ws` keeps a socket's zlib streams until it closes, which is hundreds of KiB after one large frame each way. It has
 * no option for this, so this relies on its internals, and a test counts the streams.
 */
export function freeStreamsWhenIdle(socket: WebSocket, meter: FrameMeter | undefined): void {
  const { _extensions } = socket as unknown as { _extensions: { "permessage-deflate"?: Extension } };
  const extension = _extensions["permessage-deflate"];
  if (extension) Object.assign(extension, FREEING, { meter });
}

function freeing(name: "compress" | "decompress"): Step {
  return function (data, isFinal, done) {
    this.stepsInHand++;
    if (name === "decompress") this.awaitsFragment = !isFinal;
    (Object.getPrototypeOf(this) as Extension)[name].call(this, data, isFinal, (error, result) => {
      if (--this.stepsInHand === 0 && !this.awaitsFragment) this.cleanup();
      if (name === "decompress" && result) this.meter?.count(result.length);
      done(error, result);
    });
  };
}
