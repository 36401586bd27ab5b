// Run once for each release: npm run record-release -- <a built checkout of the release>
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { brotliCompressSync, constants, gunzipSync } from "node:zlib";
import { findPostgres, jsonl, TestPostgres, type TestServer, writeTo } from "@rejoin/testing";
import { recordBrowser } from "./record-browser.ts";
import { recordReads } from "./record-reads.ts";
import { type Facts, HOST_IDENTITY, migrationsIn, RECORDINGS_FOLDER, WORKSPACE } from "./recording.ts";
import { releaseServer, runCommand } from "./release-server.ts";
import { storeAgentSession } from "./store-agent-session.ts";
import { storeConversations } from "./store-conversations.ts";
import { storePanes } from "./store-panes.ts";
import { storePeople } from "./store-people.ts";
import { storeSettings } from "./store-settings.ts";
import { storeTranscript } from "./store-transcript.ts";

/** Lines for psql alone, and a setting that PostgreSQL 15 lacks. */
const UNPORTABLE_SQL = /^(\\(un)?restrict \w+|SET transaction_timeout = 0;)\n/gm;

if (!process.argv[2]) throw new Error("Name a built checkout of the release.");
const checkout = resolve(process.argv[2]);
const run = (program: string, ...args: string[]): Buffer => execFileSync(program, args, { maxBuffer: 2 ** 30 });
const folder = join(RECORDINGS_FOLDER, `${run("git", "-C", checkout, "rev-parse", "--short=7", "HEAD")}`.trim());
if (existsSync(folder)) throw new Error(`${folder} exists. A release is recorded only once.`);

/** By name. None is written until all have been recorded. */
const files = new Map<string, string | Buffer>();
const addJson = (name: string, value: unknown) => files.set(name, `${JSON.stringify(value, null, 2)}\n`);

addJson("migrations.json", migrationsIn(checkout));
mkdirSync(WORKSPACE, { recursive: true });
await recordEmbedded();
await recordPostgres();
for (const [name, content] of files) refuseLocalPaths(name, content);
for (const [name, content] of files) writeTo(join(folder, name), name.endsWith(".br") ? compress(content) : content);
console.log(`Recorded in ${folder}`);

async function recordEmbedded(): Promise<void> {
  const server = releaseServer(checkout);
  try {
    await server.start();
    addJson("browser.json", await recordBrowser(server));
    await storeEverything(server, "embedded");

    const archive = join(server.home, "archive.jsonl.gz");
    const { rows } = JSON.parse(await runCommand(server, "backup", archive, "--json"));
    const empty = Object.keys(rows).filter((table) => rows[table] === 0);
    if (empty.length > 0) throw new Error(`Have the recorder store something in: ${empty.join(", ")}.`);
    files.set("archive.jsonl.gz", readFileSync(archive));

    await server.stop("SIGTERM");
    const unowned = ["--owner=0", "--group=0", "--numeric-owner"];
    files.set("data-folder.tar.br", run("tar", "-cf", "-", ...unowned, "-C", server.dataDir, "."));
  } finally {
    await server.destroy("SIGTERM");
  }
}

async function recordPostgres(): Promise<void> {
  const postgres = await TestPostgres.start();
  const server = releaseServer(checkout, { REJOIN_DATABASE_URL: postgres.url });
  try {
    await server.start();
    await storeEverything(server, "postgres");
    await server.stop("SIGTERM");
    files.set(HOST_IDENTITY, readFileSync(join(server.dataDir, HOST_IDENTITY)));
    const dump = run(join(findPostgres() ?? "", "pg_dump"), "--inserts", "--no-owner", "--no-privileges", postgres.url);
    files.set("postgres.sql.br", `${dump}`.replace(UNPORTABLE_SQL, ""));
  } finally {
    await server.destroy("SIGTERM");
    await postgres.destroy();
  }
}

async function storeEverything(server: TestServer, database: string): Promise<void> {
  await storeConversations(server);
  const transcript = await storeTranscript(server);
  const agentSessionId = await storeAgentSession(server);
  await storePanes(server);
  await storeSettings(server);
  const facts: Facts = { ...(await storePeople(server)), agentSessionId, transcript };
  addJson(`${database}-facts.json`, facts);
  files.set(`${database}-reads.jsonl`, jsonl(...(await recordReads(server, facts))));
}

function refuseLocalPaths(name: string, content: string | Buffer): void {
  const plain = name.endsWith(".gz") ? gunzipSync(content) : content;
  const found = [checkout, homedir(), process.cwd(), process.execPath].find((path) => plain.includes(path));
  if (found) throw new Error(`${name} would hold this machine's path ${found}.`);
}

/** The widest window lets Brotli see that a cluster's databases are copies of one another. */
function compress(content: string | Buffer): Buffer {
  return brotliCompressSync(content, { params: { [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS } });
}
