import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Adapter } from "./presets.ts";
import { lastWords } from "./process-tree.ts";

const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** The pinned adapters, each installed with the machine's own npm in a folder of its own. */
export class Adapters {
  readonly #folder: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #installs = new Map<Adapter, Promise<void>>();
  readonly #failures = new Map<Adapter, string>();
  readonly #closed = new AbortController();

  constructor(folder: string, env: NodeJS.ProcessEnv) {
    this.#folder = folder;
    this.#env = env;
  }

  /** Null unless it is installed. */
  scriptOf(adapter: Adapter): string | null {
    const script = join(this.#folderOf(adapter), "node_modules", ".bin", adapter.bin);
    return existsSync(script) ? script : null;
  }

  isInstalling(adapter: Adapter): boolean {
    return this.#installs.has(adapter);
  }

  failureOf(adapter: Adapter): string | undefined {
    return this.#failures.get(adapter);
  }

  /** Resolves when it is over, however it went. */
  async install(adapter: Adapter): Promise<void> {
    if (!this.#installs.has(adapter) && !this.scriptOf(adapter)) {
      this.#failures.delete(adapter);
      const install = this.#install(adapter)
        .catch(({ stderr, message }) => void this.#failures.set(adapter, lastWords(stderr || message)))
        .finally(() => this.#installs.delete(adapter));
      this.#installs.set(adapter, install);
    }
    await this.#installs.get(adapter);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all(this.#installs.values());
  }

  /** It is moved into place once whole, so that an interrupted install never looks finished. */
  async #install(adapter: Adapter): Promise<void> {
    const folder = this.#folderOf(adapter);
    const temporary = `${folder}.partial`;
    // Other versions are never run again, and each takes a few hundred MB.
    const stale = (await readdir(this.#folder).catch(() => [])).filter((name) => name.startsWith(`${adapter.bin}-`));
    for (const name of stale) await rm(join(this.#folder, name), { recursive: true, force: true });
    await mkdir(temporary, { recursive: true });
    const flags = ["--prefix", temporary, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    await promisify(execFile)("npm", ["install", ...flags, `${adapter.package}@${adapter.version}`], {
      cwd: temporary,
      env: this.#env,
      timeout: INSTALL_TIMEOUT_MS,
      signal: this.#closed.signal,
    });
    await rename(temporary, folder);
  }

  #folderOf({ bin, version }: Adapter): string {
    return join(this.#folder, `${bin}-${version}`);
  }
}
