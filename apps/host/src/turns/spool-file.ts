import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";

/** A spool's lines on disk. It stays open between lines, since opening it costs more than writing a token. */
export class SpoolFile {
  /** Null once a write has failed, since what followed the gap would be of no use. */
  bytes: number | null = 0;
  readonly #path: string;
  readonly #onError: (error: unknown) => void;
  #descriptor: number | undefined;

  constructor(path: string, onError: (error: unknown) => void) {
    this.#path = path;
    this.#onError = onError;
  }

  /** It never throws, so on a full disk the turn goes on, from memory. */
  append(line: string): void {
    if (this.bytes === null) return;
    try {
      this.#descriptor ??= openSync(this.#path, "a", 0o600);
      writeFileSync(this.#descriptor, `${line}\n`);
      this.bytes += line.length;
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Begins it again. */
  replace(firstLine: string): void {
    try {
      this.remove();
      this.bytes = 0;
      this.append(firstLine);
    } catch (error) {
      this.#fail(error);
    }
  }

  async sync(): Promise<void> {
    const file = await open(this.#path, "r+").catch(() => null);
    await file?.datasync().catch(this.#onError);
    await file?.close();
  }

  /** Until the next line. */
  close(): void {
    const descriptor = this.#descriptor;
    this.#descriptor = undefined;
    try {
      if (descriptor !== undefined) closeSync(descriptor);
    } catch (error) {
      this.#fail(error);
    }
  }

  remove(): void {
    this.close();
    this.bytes = null;
    rmSync(this.#path, { force: true });
  }

  #fail(error: unknown): void {
    this.bytes = null;
    this.#onError(error);
  }
}
