// What to tell the owner of an embedded database that is damaged, or gone.
import { existsSync } from "node:fs";
import { RejoinError } from "@rejoin/protocol";
import { clusterIn, isDiskFull, UnopenedDatabase } from "@rejoin/store";
import { quote } from "shell-quote";
import { archivesFolder, listArchives } from "./kept-archives.ts";

function command(dataDir: string, ...words: string[]): string {
  // In a checkout, no "rejoin" is on the PATH.
  const program = process.env.npm_command === "start" ? ["node", ...process.argv.slice(1, 2)] : ["rejoin"];
  return quote([...program, ...words, "--data-dir", dataDir]);
}

function wayBack(dataDir: string): string {
  const latest = listArchives(dataDir).find(({ isWhole }) => isWhole);
  const purpose = latest
    ? `To return to the archive of ${latest.createdAt}`
    : "There is no whole automatic archive. To return to a backup of your own";
  return `${purpose}, and set the database's folder aside, run:\n  ${command(dataDir, "rollback", ...(latest ? [] : ["FILE"]))}`;
}

export function waysToMend(dataDir: string): string {
  const steps = ["backup", "rollback"].map((name) => `  ${command(dataDir, name, "saved.jsonl.gz")}`);
  return ["To keep all that can still be read, stop any server and run:", ...steps, wayBack(dataDir)].join("\n");
}

/** A new database would look like a loss of everything, and its own archives would soon push out the ones that matter. */
export function assertNotVanished(dataDir: string): void {
  if (existsSync(clusterIn(dataDir)) || listArchives(dataDir).length === 0) return;
  const afresh = `To begin with no data, move ${archivesFolder(dataDir)} away.`;
  throw new UnopenedDatabase(new Error(`${clusterIn(dataDir)} is gone. ${afresh}`));
}

/** Adds what to do, if it was the database that stopped a start or a backup. */
export function withRemedy(error: unknown, dataDir: string): unknown {
  const isUnopened = error instanceof UnopenedDatabase;
  const isDamaged = isUnopened ? error.isPartlyReadable : error instanceof RejoinError && error.reason === "damaged";
  if (!isUnopened && !isDamaged) return error;
  const { message, cause } = error as Error & { cause: Error };
  const what = isUnopened ? message : `The database is damaged: ${cause.message}.`;
  if (isDiskFull(dataDir)) return new Error(`${what}\nThe disk of ${dataDir} is full. Make room, and try again.`);
  return new Error(`${what}\n${isDamaged ? waysToMend(dataDir) : wayBack(dataDir)}`, { cause });
}
