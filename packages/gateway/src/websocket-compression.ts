import type { PerMessageDeflateOptions, WebSocket } from "ws";

export const COMPRESSION: PerMessageDeflateOptions = {
  // Each frame stands alone. Otherwise `ws` ignores the threshold, at both ends, and no zlib stream could be freed.
  serverNoContextTakeover: true,
  clientNoContextTakeover: true,
  // In bytes. Each reader's copy is compressed by itself, which a smaller frame does not repay.
  threshold: 4096,
  // A reader waits for this. Each chunk of output is another trip to the thread pool.
  zlibDeflateOptions: { level: 2, chunkSize: 64 * 1024 },
};

type Step = (data: unknown, isFinal: boolean, done: (error: Error | null, result?: Buffer) => void) => void;

/** What `ws` keeps for a socket that has agreed to permessage-deflate. */
interface Extension {
  compress: Step;
  decompress: Step;
  /** Closes both zlib streams. Each is made again when it is next needed. */
  cleanup(): void;
}

/**
 * Left alone, `ws` keeps a socket's zlib streams until it closes, which is some 300 KiB after one large frame. It has no
 * option for this, so this relies on its internals, and a test counts the streams.
 */
export function freeStreamsWhenIdle(socket: WebSocket): void {
  const { _extensions } = socket as unknown as { _extensions: { "permessage-deflate"?: Extension } };
  const extension = _extensions["permessage-deflate"];
  if (!extension) return;
  let stepsInHand = 0;
  /** A client can send a message in fragments, which must all go through one stream. The server never does. */
  let awaitsFragment = false;
  for (const name of ["compress", "decompress"] as const) {
    const step = extension[name];
    extension[name] = (data, isFinal, done) => {
      stepsInHand++;
      if (name === "decompress") awaitsFragment = !isFinal;
      step.call(extension, data, isFinal, (error, result) => {
        if (--stepsInHand === 0 && !awaitsFragment) extension.cleanup();
        done(error, result);
      });
    };
  }
}
