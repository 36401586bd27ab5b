import type { HostCommand } from "@rejoin/link/node";
import { folderNamedBy } from "../folder-argument.ts";
import { usualDataDir } from "../paths.ts";

/** The usual ways to start a host. Any other, such as a call for help or a mistake, is left to the full parser. */
export function readHostCommand(args: string[]): HostCommand | undefined {
  const [first, second, third = ""] = args;
  if (first === "service" && second === "run-host" && args.length === 3 && !third.startsWith("-"))
    return { command: "run-host", settingsPath: third };
  const dataDir = first === "host" && readDataDir(args.slice(1));
  return dataDir ? { command: "host", dataDir } : undefined;
}

function readDataDir(flags: string[]): string | undefined {
  const [flag, value = ""] = flags;
  if (flag === undefined) return usualDataDir();
  if (flags.length === 1) return folderNamedBy(/^--data-dir=(.*)$/.exec(flag)?.[1] ?? "");
  return flags.length === 2 && flag === "--data-dir" ? folderNamedBy(value) : undefined;
}
