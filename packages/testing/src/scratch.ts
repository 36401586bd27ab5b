import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function makeScratchFolder(): string {
  return mkdtempSync(join(tmpdir(), "rejoin-test-"));
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** Gives the port. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** Below the ports that the system hands out, even with `CLAIM_OFFSET` added. */
let nextPort = 11_000;
const CLAIM_OFFSET = 10_000;

/**
 * A port that stays free until it is used, and while its server restarts. To claim it, this process listens on the port
 * that is `CLAIM_OFFSET` higher for as long as it lives. Other test processes see that, and pass over the pair.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = nextPort++;
    const probe = (await tryListening(port + CLAIM_OFFSET)) && (await tryListening(port));
    if (!probe) continue;
    await once(probe.close(), "close");
    return port;
  }
}

async function tryListening(port: number): Promise<Server | null> {
  const server = createServer().unref();
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return null;
    throw error;
  }
}
