import { statSync } from "node:fs";
import { markOfProgram } from "@rejoin/link/node";
import { HOST_PROGRAM } from "../paths.ts";

let lastBuild = { modifiedAt: 0, mark: "" };

/** As it is on disk now, which an upgrade can change under a running server. */
export function currentHostBuild(): string {
  const modifiedAt = statSync(HOST_PROGRAM, { throwIfNoEntry: false })?.mtimeMs ?? lastBuild.modifiedAt;
  if (modifiedAt !== lastBuild.modifiedAt) lastBuild = { modifiedAt, mark: markOfProgram(HOST_PROGRAM) };
  return lastBuild.mark;
}
