import { closeSync } from "node:fs";

/** SIGHUP is what a process gets when its terminal is closed. */
export const QUIT_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A signal that is sent again ends the process at once, except SIGHUP: a closing terminal often sends two. */
export function onQuitSignal(quit: () => void): void {
  for (const signal of QUIT_SIGNALS) process.once(signal, quit);
  process.once("SIGHUP", outliveTerminal).on("SIGHUP", () => {});
}

function outliveTerminal(): void {
  // Whatever is printed from now on fails, which must not cut the quit short.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // As it exits, Node puts back the modes of any terminal that it still has open, and aborts if it cannot.
  process.on("exit", () => {
    for (const descriptor of [0, 1, 2]) closeSync(descriptor);
  });
}
