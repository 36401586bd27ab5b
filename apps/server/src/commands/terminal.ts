/** A transcript's words and a file's name must not be able to move the cursor, or retitle the window. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

const LOG_INTERVAL_MS = 5000;

/** On stderr: rewritten in place on a terminal, and added now and then to a log. */
export class ProgressLine {
  #loggedAt = 0;

  show(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text.slice(0, process.stderr.columns - 1)}`);
    else if (Date.now() - this.#loggedAt >= LOG_INTERVAL_MS) {
      this.#loggedAt = Date.now();
      console.error(text);
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
