import type { ChildProcess } from "node:child_process";
import { once } from "node:events";

/** Resolves with all that the child has printed, once that matches. */
export function untilPrinted(child: ChildProcess, pattern: RegExp): Promise<string> {
  return new Promise((resolve, reject) => {
    let printed = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (text) => {
        printed += text;
        if (pattern.test(printed)) resolve(printed);
      });
    }
    child.on("error", reject).on("close", () => reject(new Error(`It ended before printing ${pattern}:\n${printed}`)));
  });
}

export async function endChild(child: ChildProcess | undefined, signal: NodeJS.Signals): Promise<void> {
  if (!child || child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}
