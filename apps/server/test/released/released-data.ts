// Puts what a release stored where today's server will find it.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { createBlankDatabase, runSql, seedEmbeddedDatabase, writeTo } from "@rejoin/testing";
import { HOST, HOST_IDENTITY, RECORDINGS_FOLDER } from "../../scripts/record-release/recording.ts";

export const RELEASES = readdirSync(RECORDINGS_FOLDER).filter((name) => !name.startsWith("."));

const pathOf = (release, name) => join(RECORDINGS_FOLDER, release, name);
const decompress = (release, name) => brotliDecompressSync(readFileSync(pathOf(release, name)));

export function readRecorded(release, name) {
  const text = readFileSync(pathOf(release, name), "utf8");
  if (!name.endsWith(".jsonl")) return JSON.parse(text);
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function unpackDataFolder(release, server) {
  mkdirSync(server.dataDir);
  execFileSync("tar", ["-xf", "-", "-C", server.dataDir], { input: decompress(release, "data-folder.tar.br") });
}

export async function loadDump(release, server) {
  keepMachineName(server);
  // The first release had no hosts.
  const identity = pathOf(release, HOST_IDENTITY);
  if (existsSync(identity)) writeTo(join(server.dataDir, HOST_IDENTITY), readFileSync(identity));
  server.env.REJOIN_DATABASE_URL = await createBlankDatabase();
  await runSql(server.env.REJOIN_DATABASE_URL, `${decompress(release, "postgres.sql.br")}`);
}

export function loadArchiveIntoEmbedded(release, server) {
  seedEmbeddedDatabase(server.dataDir);
  return loadArchive(release, server);
}

export async function loadArchiveIntoPostgres(release, server) {
  server.env.REJOIN_DATABASE_URL = await createBlankDatabase();
  return loadArchive(release, server);
}

async function loadArchive(release, server) {
  keepMachineName(server);
  const archive = pathOf(release, "archive.jsonl.gz");
  const { code, stderr } = await server.command(["backup", "--load", archive, "--keep-credentials"]);
  if (code !== 0) throw new Error(`The archive did not load: ${stderr}`);
}

/** Panes belong to a machine, whose name is in its data folder and in neither a dump nor an archive. */
function keepMachineName(server) {
  writeTo(join(server.dataDir, "machine-name"), HOST);
}
