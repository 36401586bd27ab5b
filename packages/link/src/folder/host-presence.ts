// A process id alone proves nothing, since a killed host's can be given to another program. So a host also listens on
// loopback, and says there the word that is in its file. It reads nothing from that socket, which closes as it dies.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { newId } from "@rejoin/protocol";
import * as z from "zod";
import { isOwnProcess, readJsonFile, writeJsonFile } from "./json-file.ts";

const ANSWER_PATIENCE_MS = 10_000;

const HostFile = z.object({ pid: z.int().positive(), port: z.int(), word: z.string(), isPaired: z.boolean() });

export interface RunningHost {
  pid: number;
  isPaired: boolean;
  /** Resolves when its process ends, or it is let go. */
  ended: Promise<void>;
  letGo(): void;
}

export interface Presence {
  /** False once another host has taken the folder, or the folder has gone. */
  isHeld(): boolean;
  withdraw(): void;
}

const fileIn = (dataDir: string): string => join(dataDir, "host.json");

export async function findHost(dataDir: string): Promise<RunningHost | undefined> {
  const file = readJsonFile(fileIn(dataDir), HostFile);
  if (!file || !isOwnProcess(file.pid)) return undefined;
  const socket = connect(file.port, "127.0.0.1").on("error", () => {});
  socket.setTimeout(ANSWER_PATIENCE_MS, () => socket.destroy());
  const ended = new Promise<void>((resolve) => socket.once("close", () => resolve()));
  const said = await Promise.race([new Promise((resolve) => socket.once("data", resolve)), ended]);
  if (String(said) !== file.word) return void socket.destroy();
  socket.setTimeout(0);
  return { pid: file.pid, isPaired: file.isPaired, ended, letGo: () => socket.destroy() };
}

export async function assertNoHost(dataDir: string): Promise<void> {
  const other = await findHost(dataDir);
  other?.letGo();
  if (other) throw new Error(`A host is running on ${dataDir} already, as process ${other.pid}. See --data-dir.`);
}

/** Makes this process the folder's one host. */
export async function takeFolder(dataDir: string, isPaired: boolean): Promise<Presence> {
  await assertNoHost(dataDir);
  const word = newId();
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .resume()
      .write(word),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  writeJsonFile(fileIn(dataDir), { pid: process.pid, port: (server.address() as AddressInfo).port, word, isPaired });
  const isHeld = (): boolean => readJsonFile(fileIn(dataDir), HostFile)?.word === word;
  return { isHeld, withdraw: () => void (isHeld() && rmSync(fileIn(dataDir))) };
}
