import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { generate } from "selfsigned";
import { endChild, untilPrinted } from "./child.ts";
import { findPostgres } from "./programs.ts";
import { freePort, makeScratchFolder, removeFolder } from "./scratch.ts";

/** PostgreSQL and PgBouncer will not run as root, so root runs them as `nobody`. */
export const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

/** What is reported while PostgreSQL is down, or is ending its connections. */
export const DATABASE_AWAY =
  /ECONN(REFUSED|RESET)|EPIPE|Connection terminated|terminating connection|not queryable|the database system is|not (currently|yet) accepting connections|database \\?"\w+\\?" does not exist/;

/** A throw-away cluster on loopback. */
export class TestPostgres {
  readonly url: string;
  readonly #port: number;
  readonly #settings: string[];
  readonly #folder = makeScratchFolder();
  readonly #options = { ...UNPRIVILEGED, cwd: this.#folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  #child: ChildProcess | undefined;

  /** Each setting is `name=value`. */
  static async start(...settings: string[]): Promise<TestPostgres> {
    const postgres = new TestPostgres(await freePort(), settings);
    await postgres.start();
    return postgres;
  }

  /** It has a self-signed certificate, and takes only connections that use TLS. */
  static async startWithTls(): Promise<TestPostgres> {
    const postgres = new TestPostgres(await freePort(), ["ssl=on"]);
    const { private: key, cert } = await generate([{ name: "commonName", value: "db.test" }], { algorithm: "sha256" });
    const files = { "server.key": key, "server.crt": cert, "pg_hba.conf": "hostssl all all 127.0.0.1/32 trust" };
    for (const [name, text] of Object.entries(files)) {
      const path = join(postgres.#folder, "data", name);
      writeFileSync(path, text, { mode: 0o600 });
      if (UNPRIVILEGED) chownSync(path, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
    }
    await postgres.start();
    return postgres;
  }

  private constructor(port: number, settings: string[]) {
    this.#port = port;
    this.#settings = settings.flatMap((setting) => ["-c", setting]);
    this.url = `postgres://postgres@127.0.0.1:${port}/postgres`;
    if (UNPRIVILEGED) chownSync(this.#folder, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
    const args = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync", "data"];
    execFileSync(program("initdb"), args, this.#options);
  }

  /** Of the postmaster, whose children are the rest of the cluster. */
  get pid(): number {
    return this.#child?.pid ?? Number.NaN;
  }

  /** Says whether it had to recover from a crash. */
  async start(): Promise<boolean> {
    const args = ["-D", "data", "-h", "127.0.0.1", "-p", `${this.#port}`, "-k", "", "-N", "200", ...this.#settings];
    this.#child = spawn(program("postgres"), args, this.#options);
    return /automatic recovery/.test(await untilPrinted(this.#child, /ready to accept connections/));
  }

  /** With no checkpoint and no goodbye, so that the next start has to recover. */
  crash(): Promise<void> {
    return endChild(this.#child, "SIGQUIT");
  }

  /** SIGKILL, for the postmaster and each of its children, so that none can so much as close a connection. */
  async kill(): Promise<void> {
    const postmaster = this.#child as ChildProcess;
    // Stopped first, so that it starts no more children, and reaps none whose id could then be reused.
    postmaster.kill("SIGSTOP");
    const children = execFileSync("pgrep", ["-P", `${postmaster.pid}`], { encoding: "utf8" });
    for (const pid of children.trim().split("\n")) process.kill(Number(pid), "SIGKILL");
    postmaster.kill("SIGKILL");
    // They share its stderr, which closes as the last of them ends. Until then the next start would be refused.
    await once(postmaster, "close");
  }

  async destroy(): Promise<void> {
    await this.crash();
    removeFolder(this.#folder);
  }
}

function program(name: string): string {
  const folder = findPostgres();
  if (!folder) throw new Error('PostgreSQL was not found. "npm test" installs it, or says how to.');
  return join(folder, name);
}

export async function runSql(url: string, sql: string): Promise<unknown[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** Leases are timed by the database's clock, which a test cannot move, so this moves them back instead. */
export async function ageLeases(url: string, ms: number): Promise<void> {
  await runSql(url, `update turns set lease_expires_at = lease_expires_at - interval '${ms} milliseconds'`);
}

/** Dumps a database. What it returns restores the dump over it, and no connection is ended. */
export async function dumpInPlace(url: string): Promise<() => Promise<void>> {
  const run = promisify(execFile);
  const { stdout } = await run(program("pg_dump"), ["--clean", url], { maxBuffer: Number.POSITIVE_INFINITY });
  return async () => {
    const restoring = run(program("psql"), ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", url]);
    restoring.child.stdin?.end(stdout);
    await restoring;
  };
}

/** Copies a database. What it returns puts the copy in its place. Both end every connection to it. */
export async function saveDatabase(url: string): Promise<() => Promise<void>> {
  const name = new URL(url).pathname.slice(1);
  const copy = `copy_${randomUUID().replaceAll("-", "")}`;
  const run = async (...statements: string[]): Promise<void> => {
    for (const statement of statements) await runSql(new URL("postgres", url).href, statement);
  };
  await run(
    `alter database ${name} allow_connections false`,
    `select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = '${name}'`,
    `create database ${copy} template ${name}`,
    `alter database ${name} allow_connections true`,
  );
  return () => run(`drop database ${name} with (force)`, `alter database ${copy} rename to ${name}`);
}
