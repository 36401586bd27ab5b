// Reads another program's SQLite database, and never writes to it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type { JsonObject } from "@rejoin/protocol";
import pLimit from "p-limit";

/** How long a database is left open for the next read. */
const IDLE_MS = 3000;
const LOCK_WAIT_MS = 2000;

export type Query = [sql: string, ...parameters: string[]];

// In a process of its own. The library blocks, keeps a file open after closing it, and aborts on text that is not UTF-8.
const READER = `
  const [library, url] = process.argv.slice(1);
  const statements = new Map();
  let database;
  process.on("message", (queries) => {
    try {
      database ??= new (require(library))(url);
      database.exec("pragma busy_timeout = ${LOCK_WAIT_MS}; begin");
      const results = queries.map(([sql, ...parameters]) => {
        if (!statements.has(sql)) statements.set(sql, database.prepare(sql));
        return statements.get(sql).all(parameters);
      });
      database.exec("commit");
      process.send({ results });
    } catch ({ message }) {
      process.send({ error: message });
    }
  });`;

interface Answer {
  results?: JsonObject[][];
  error?: string;
}

interface Reader {
  name: string;
  child: ChildProcess;
  ended: Promise<unknown>;
  idle?: NodeJS.Timeout;
}

const oneAtATime = pLimit(1);
let current: Reader | null = null;

/** Gives the rows of each query, all as of one moment. `ino` tells the file from any that was at its path before. */
export function readSqlite(path: string, ino: number, ...queries: Query[]): Promise<JsonObject[][]> {
  return oneAtATime(async () => {
    const name = `${ino} ${path}`;
    if (current?.name !== name || !current.child.connected) await close();
    current ??= startReader(name, path);
    const reader = current;
    clearTimeout(reader.idle);
    const { results, error } = await ask(reader.child, queries);
    if (!results) {
      await close();
      throw new Error(`The database could not be read: ${error}`);
    }
    reader.idle = setTimeout(() => oneAtATime(close), IDLE_MS).unref();
    return results;
  });
}

function startReader(name: string, path: string): Reader {
  const child = spawn(process.execPath, ["--eval", READER, findLibrary(), `${pathToFileURL(path)}?mode=ro`], {
    env: {},
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    serialization: "advanced",
    windowsHide: true,
  });
  // An error is told to whoever is asking.
  const ended = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
  return { name, child, ended };
}

/** Between questions, it does not keep this process alive. */
async function ask(child: ChildProcess, queries: Query[]): Promise<Answer> {
  const answered = new AbortController();
  const next = (event: string): Promise<unknown[]> => once(child, event, { signal: answered.signal });
  try {
    child.ref();
    child.send(queries);
    const crash = next("exit").then(() => [{ error: "reading it crashed, so it may be damaged" }]);
    return (await Promise.race([next("message"), crash]))[0] as Answer;
  } catch (error) {
    return { error: (error as Error).message };
  } finally {
    answered.abort();
    child.unref();
    child.channel?.unref();
  }
}

function findLibrary(): string {
  try {
    return createRequire(import.meta.url).resolve("libsql");
  } catch (cause) {
    throw new Error("Reading it needs the optional module libsql, which is not installed on this machine.", { cause });
  }
}

async function close(): Promise<void> {
  const { child, ended, idle } = current ?? {};
  current = null;
  clearTimeout(idle);
  child?.ref();
  child?.kill();
  await ended;
}
