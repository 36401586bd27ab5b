import { type ChildProcess, spawn } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endChild, untilPrinted } from "./child.ts";
import { UNPRIVILEGED } from "./postgres.ts";
import { requireDaemon } from "./programs.ts";
import { freePort, makeScratchFolder, removeFolder } from "./scratch.ts";

/** A real PgBouncer in front of a `TestPostgres`. */
export class TestPgBouncer {
  readonly url: string;
  /** All that it has printed. */
  log = "";
  readonly #folder = makeScratchFolder();
  #child: ChildProcess | undefined;

  /** It pools transactions unless a setting, which is `name = value`, says otherwise. */
  static async start(databaseUrl: string, ...settings: string[]): Promise<TestPgBouncer> {
    const pooler = new TestPgBouncer(databaseUrl, await freePort(), settings);
    await pooler.start();
    return pooler;
  }

  private constructor(databaseUrl: string, port: number, settings: string[]) {
    const database = new URL(databaseUrl);
    this.url = `postgres://postgres@127.0.0.1:${port}${database.pathname}`;
    const lines = [
      ...["[databases]", `* = host=127.0.0.1 port=${database.port} user=postgres`, "[pgbouncer]"],
      ...["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir =", "auth_type = any"],
      ...["pool_mode = transaction", ...settings],
    ];
    writeFileSync(join(this.#folder, "pgbouncer.ini"), `${lines.join("\n")}\n`);
    chmodSync(this.#folder, 0o755);
  }

  get warnings(): string[] {
    return this.log.split("\n").filter((line) => / (WARNING|ERROR) /.test(line));
  }

  async start(): Promise<void> {
    this.#child = spawn(requireDaemon("pgbouncer"), ["pgbouncer.ini"], { ...UNPRIVILEGED, cwd: this.#folder, env: {} });
    this.#child.stderr?.on("data", (text) => {
      this.log += text;
    });
    await untilPrinted(this.#child, /process up/);
  }

  kill(): Promise<void> {
    return endChild(this.#child, "SIGKILL");
  }

  async destroy(): Promise<void> {
    await this.kill();
    removeFolder(this.#folder);
  }
}
