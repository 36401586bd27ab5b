import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Id, newId } from "@rejoin/protocol";
import * as z from "zod";
import { HOST_KEY_PREFIX } from "../pairing.ts";
import { readJsonFile, writeJsonFile } from "./json-file.ts";

const LocalIdentity = z.object({ id: Id, key: z.string() });
export type LocalIdentity = z.infer<typeof LocalIdentity>;

/** `tokenHash` lets the line that paired the machine be run again, though its token is spent. */
const Pairing = LocalIdentity.extend({ name: z.string(), url: z.string(), tokenHash: z.string() });
export type Pairing = z.infer<typeof Pairing>;

const pairingIn = (dataDir: string): string => join(dataDir, "host-pairing.json");

export const newHostKey = (): string => HOST_KEY_PREFIX + randomBytes(32).toString("base64url");

/** The identity of the host that a server on this folder starts. It is made when it is first asked for. */
export function localIdentityOf(dataDir: string): LocalIdentity {
  const path = join(dataDir, "host-identity.json");
  if (!readJsonFile(path, LocalIdentity)) writeJsonFile(path, { id: newId(), key: newHostKey() });
  return LocalIdentity.parse(readJsonFile(path, LocalIdentity));
}

export function readPairing(dataDir: string): Pairing | undefined {
  return readJsonFile(pairingIn(dataDir), Pairing);
}

export function writePairing(dataDir: string, pairing: Pairing): void {
  writeJsonFile(pairingIn(dataDir), pairing);
}

export function forgetPairing(dataDir: string): void {
  rmSync(pairingIn(dataDir), { force: true });
}
