import { type ChildProcess, spawn } from "node:child_process";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "@rejoin/protocol";
import { failTestUnless } from "./background-errors.ts";
import { endChild, untilPrinted } from "./child.ts";
import { makeScratchFolder, removeFolder } from "./scratch.ts";
import { LOGGED_ERROR, type TestServer } from "./test-server.ts";

const POLL_MS = 20;

interface TestHostOptions {
  /** Where it dials, if not straight to the server. */
  url?: string;
  env?: (home: string) => NodeJS.ProcessEnv;
  /** The words that come before Node, such as those that enter a network namespace. */
  launcher?: string[];
}

/** Another machine: the built `rejoin host`, in a process of its own, with a scratch home and a clean environment. */
export class TestHost {
  readonly home = realpathSync(makeScratchFolder());
  readonly dataDir = join(this.home, "data");
  readonly id: string;
  /** For its next start. */
  readonly env: NodeJS.ProcessEnv;
  child: ChildProcess | undefined;
  /** The errors that it may log. Any other fails the test. */
  expectedErrors: RegExp | null = null;
  readonly #server: TestServer;
  readonly #launcher: string[];

  /** Resolves once it is connected. */
  static async add(server: TestServer, name: string, options: TestHostOptions = {}): Promise<TestHost> {
    const { host, token } = await server.api("POST", "/hosts", { name });
    const added = new TestHost(server, host.id, token, options);
    await added.start();
    return added;
  }

  constructor(
    server: TestServer,
    id: string,
    token: string,
    { url = server.url, env, launcher = [] }: TestHostOptions = {},
  ) {
    this.id = id;
    this.#server = server;
    this.#launcher = launcher;
    const own = { PATH: process.env.PATH, HOME: this.home, REJOIN_DATA_DIR: this.dataDir };
    this.env = { ...own, REJOIN_URL: url, REJOIN_TOKEN: token, ...env?.(this.home) };
  }

  async start(): Promise<void> {
    const [program = "", ...args] = [...this.#launcher, process.execPath, this.#server.program, "host"];
    this.child = spawn(program, args, { env: this.env, cwd: this.home });
    createInterface(this.child.stderr as Readable).on("line", (line) => {
      if (LOGGED_ERROR.test(line)) failTestUnless(this.expectedErrors)(line);
    });
    await untilPrinted(this.child, /^Connected/m);
    await this.until("online");
  }

  /** As the server lists it. */
  async until(state: "online" | "offline"): Promise<void> {
    const isOnline = async (): Promise<boolean> =>
      (await this.#server.api("GET", "/hosts")).hosts.some(({ id, online }: Host) => id === this.id && online);
    while ((await isOnline()) !== (state === "online")) await sleep(POLL_MS);
  }

  /** As when its lid is closed: its socket stays open, and says nothing. Its agents are not stopped. */
  sleep(): void {
    this.child?.kill("SIGSTOP");
  }

  wake(): void {
    this.child?.kill("SIGCONT");
  }

  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    this.wake();
    await endChild(this.child, signal);
  }

  async destroy(): Promise<void> {
    await this.stop("SIGTERM");
    removeFolder(this.home);
  }
}
