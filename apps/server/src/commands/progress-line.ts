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
