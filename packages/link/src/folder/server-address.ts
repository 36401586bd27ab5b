// A running server leaves its address in the data folder, with a token that dies with it. Whoever can read that
// folder could read the database too, so this lets them in with no set-up and gives nothing away.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Cancel } from "@rejoin/protocol";
import * as z from "zod";
import { isOwnProcess, readJsonFile, writeJsonFile } from "./json-file.ts";

const ServerAddress = z.object({ url: z.string(), token: z.string(), pid: z.int().positive().optional() });
export type ServerAddress = z.infer<typeof ServerAddress>;

const fileIn = (dataDir: string): string => join(dataDir, "server.json");

/** Gives a function that withdraws it. */
export function publishAddress(dataDir: string, address: ServerAddress): Cancel {
  writeJsonFile(fileIn(dataDir), { ...address, pid: process.pid });
  return () => {
    // Servers on PostgreSQL can share a folder, and it may be a later one's by now.
    if (readAddress(dataDir)?.token === address.token) rmSync(fileIn(dataDir));
  };
}

/** Nothing if its server has died. Release 2f950bb left no `pid` to check. */
export function readAddress(dataDir: string): ServerAddress | undefined {
  const address = readJsonFile(fileIn(dataDir), ServerAddress);
  return address?.pid && !isOwnProcess(address.pid) ? undefined : address;
}

/** A killed server's port is free for any user of the machine to take, and a host does whatever it is told there. */
export function findLivingServer(dataDir: string): string | undefined {
  const address = readAddress(dataDir);
  return address?.pid ? address.url : undefined;
}
