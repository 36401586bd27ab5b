import { type ChildProcess, execFile, fork, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { Message, Op, Turn } from "@rejoin/protocol";
import { failTest, failTestUnless } from "./background-errors.ts";
import { endChild, untilPrinted } from "./child.ts";
import { hostPidOf, killHostOf } from "./host-process.ts";
import { freePort, makeScratchFolder, removeFolder } from "./scratch.ts";
import { seedEmbeddedDatabase } from "./templates.ts";

export const COMMAND = fileURLToPath(new URL("../../../apps/server/dist/rejoin.js", import.meta.url));
const SHIFT_CLOCK = new URL("shift-clock.js", import.meta.url).href;
export const LOGGED_ERROR = /^\{"level":[56]0,/;

export interface Reply {
  status: number;
  headers: Headers;
  // biome-ignore lint/suspicious/noExplicitAny: a test reads replies as an outside program would, with no types.
  body: any;
}

/** A function is given the scratch home, which it may fill. */
type Variables = NodeJS.ProcessEnv | ((home: string) => NodeJS.ProcessEnv);

/** The built `rejoin serve`, in a process of its own, with a scratch home and a clean environment. */
export class TestServer {
  /** True in tests, and not in benchmarks. A test's server is gone before optimising the embedded database would pay. */
  static isShortLived = false;

  readonly token = randomBytes(24).toString("hex");
  readonly home = makeScratchFolder();
  readonly dataDir = join(this.home, "data");
  /** All that it has printed. */
  log = "";
  url = "";
  /** The errors that it may log. Any other fails the test, and so does ending by itself. */
  expectedErrors: RegExp | null = null;
  /** The command's file, for a test of one that is installed elsewhere. */
  program = COMMAND;
  /** For its next start, and for commands. */
  readonly env: NodeJS.ProcessEnv;
  /** For Node itself, at its next start. */
  readonly nodeFlags = [...compilerFlags(), "--import", SHIFT_CLOCK];
  readonly #flags: string[];
  #child: ChildProcess | undefined;
  #shiftMs = 0;

  static async start(env: Variables = {}, flags: string[] = []): Promise<TestServer> {
    const server = new TestServer(env, flags);
    if (!server.env.REJOIN_DATABASE_URL) seedEmbeddedDatabase(server.dataDir);
    await server.start();
    return server;
  }

  constructor(env: Variables = {}, flags: string[] = []) {
    this.#flags = flags;
    const given = typeof env === "function" ? env(this.home) : env;
    this.env = { PATH: process.env.PATH, HOME: this.home, REJOIN_DATA_DIR: this.dataDir, ...given };
  }

  get pid(): number {
    return this.#child?.pid ?? Number.NaN;
  }

  get hostPid(): number | undefined {
    return hostPidOf(this.dataDir);
  }

  /** On the same port as before, if it has run before. */
  async start(): Promise<void> {
    const port = this.url ? new URL(this.url).port : `${await freePort()}`;
    // Without the prefix `REJOIN_`, a new shift would count as a new environment, and the local host would be replaced.
    const env = { ...this.env, REJOIN_TOKEN: this.token, REJOIN_TEST_CLOCK_SHIFT_MS: `${this.#shiftMs}` };
    const options = { env, cwd: this.home, silent: true, execArgv: this.nodeFlags };
    const child = fork(this.program, ["serve", "--no-open", "--port", port, ...this.#flags], options);
    this.#child = this.#watchLog(child);
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (text) => {
        this.log += text;
      });
    }
    this.url = /running at (\S+)/.exec(await untilPrinted(child, /Sign in: /))?.[1] ?? "";
    child.on("exit", (code, signal) => {
      if (!child.killed) failTest(`The server ended by itself, with ${code ?? signal}:\n${this.log.slice(-2000)}`);
    });
  }

  /** After SIGKILL its local host goes on. */
  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<number | null | undefined> {
    await endChild(this.#child, signal);
    return this.#child?.exitCode;
  }

  /** As a power cut would: the server and its local host. */
  async crash(): Promise<void> {
    await this.stop("SIGKILL");
    await killHostOf(this.dataDir);
  }

  /** Leaves nothing of it running: by a clean quit, or as in a power cut. */
  async end(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    await (signal === "SIGTERM" ? this.stop(signal) : this.crash());
  }

  /** One that has panes needs SIGTERM, or their shells would write to its home as it is removed. */
  async destroy(signal: "SIGTERM" | "SIGKILL" = "SIGKILL"): Promise<void> {
    await this.stop(signal);
    await killHostOf(this.dataDir);
    const hostLog = join(this.dataDir, "host.log");
    for (const line of existsSync(hostLog) ? readFileSync(hostLog, "utf8").split("\n") : []) {
      if (line) failTestUnless(this.expectedErrors)(`The local host logged: ${line}`);
    }
    removeFolder(this.home);
  }

  /** It stays advanced through a restart, or what was written before would be newer than what is written after. */
  async advanceClock(ms: number): Promise<void> {
    this.#shiftMs += ms;
    const child = this.#child as ChildProcess;
    child.send(ms);
    await once(child, "message");
  }

  /** Runs another `rejoin` command in the same home. */
  command(args: string[], env: NodeJS.ProcessEnv = {}): Promise<{ code: unknown; stdout: string; stderr: string }> {
    return new Promise((resolve) => {
      const options = { env: { ...this.env, ...env } };
      this.#watchLog(
        execFile(process.execPath, [...compilerFlags(), this.program, ...args], options, (error, stdout, stderr) =>
          resolve({ code: error?.code ?? error?.signal ?? 0, stdout, stderr }),
        ),
      );
    });
  }

  /** Starts a command that keeps running. The caller ends it. */
  spawn(args: string[]): ChildProcess {
    return this.#watchLog(spawn(process.execPath, [...compilerFlags(), this.program, ...args], { env: this.env }));
  }

  async request(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<Reply> {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: headers ?? { authorization: `Bearer ${this.token}` },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  /** A request that must succeed. */
  async api(method: string, path: string, body?: unknown): Promise<Reply["body"]> {
    const reply = await this.request(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  async create(fields: object = {}): Promise<string> {
    return (await this.api("POST", "/conversations", fields)).conversation.id;
  }

  async write(conversationId: string, ...ops: Op[]): Promise<number> {
    return (await this.api("POST", `/conversations/${conversationId}/writes`, { ops })).seq;
  }

  messages(conversationId: string): Promise<Message[]> {
    return this.#readAll(conversationId, "messages");
  }

  turns(conversationId: string): Promise<Turn[]> {
    return this.#readAll(conversationId, "turns");
  }

  #watchLog(child: ChildProcess): ChildProcess {
    createInterface(child.stderr as Readable).on("line", (line) => {
      if (LOGGED_ERROR.test(line)) failTestUnless(this.expectedErrors)(line);
    });
    return child;
  }

  async #readAll<Row>(conversationId: string, kind: string, cursor = ""): Promise<Row[]> {
    const page = await this.api("GET", `/conversations/${conversationId}/${kind}?limit=200${cursor}`);
    const older = page.hasMore ? await this.#readAll<Row>(conversationId, kind, `&cursor=${page.cursor}`) : [];
    return [...older, ...page[kind]];
  }
}

function compilerFlags(): string[] {
  return TestServer.isShortLived ? ["--liftoff-only"] : [];
}
