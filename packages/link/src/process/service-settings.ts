// What the service was installed with. The server and its host read it as they start, so no secret passes through the manager.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { validate } from "@rejoin/protocol";
import * as z from "zod";

const ServiceSettings = z.object({
  /** Node, and Rejoin's script. */
  program: z.array(z.string()),
  options: z.object({
    port: z.number(),
    host: z.string(),
    publicUrl: z.url().optional(),
    allowOrigin: z.array(z.string()).optional(),
    dataDir: z.string(),
    workspace: z.string(),
    drain: z.number(),
  }),
  /** It runs no server, and its host is one that was paired. */
  hostOnly: z.boolean().optional(),
  /** Its host is a job of its own. Until an install has made it one, the server keeps a host itself. */
  hasHostJob: z.boolean().optional(),
  variables: z.record(z.string(), z.string()),
});
export type ServiceSettings = z.infer<typeof ServiceSettings>;

export class SettingsFile {
  readonly path: string;
  readonly #failurePath: string;

  constructor(path: string) {
    this.path = path;
    this.#failurePath = join(dirname(path), "service-failure.txt");
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  read(): ServiceSettings {
    try {
      return validate(ServiceSettings, JSON.parse(readFileSync(this.path, "utf8")));
    } catch (error) {
      // The parser's message would quote the file, which has secrets.
      const cause = error instanceof SyntaxError ? "it is not JSON" : (error as Error).message;
      throw new Error(`${this.path} cannot be read (${cause}). Run "rejoin service install" again.`);
    }
  }

  /** For where damaged settings matter no more than missing ones. */
  tryRead(): ServiceSettings | null {
    try {
      return this.read();
    } catch {
      return null;
    }
  }

  write(settings: ServiceSettings): void {
    const temporary = `${this.path}.partial`;
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    writeFileSync(temporary, `${JSON.stringify(settings, null, 2)}\n`, { mode: 0o600, flush: true });
    renameSync(temporary, this.path);
    this.failure = null;
  }

  remove(): void {
    rmSync(this.path, { force: true });
    this.failure = null;
  }

  /** Why the last start with these settings failed, so that nobody has to search a log for it. */
  get failure(): string | null {
    return existsSync(this.#failurePath) ? readFileSync(this.#failurePath, "utf8") : null;
  }

  set failure(message: string | null) {
    if (message === null) rmSync(this.#failurePath, { force: true });
    else writeFileSync(this.#failurePath, message, { mode: 0o600 });
  }
}
