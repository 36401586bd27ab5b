// Questions about a person's own repository. None of them changes it.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { HostInput, HostReply } from "@rejoin/link";
import type { Environment } from "@rejoin/transcripts";

const LIMITS = { timeout: 5000, maxBuffer: 64 * 1024 * 1024 };

export async function git(
  cwd: string,
  args: string[],
  { env: { PATH, XDG_CONFIG_HOME }, home }: Environment,
): Promise<string> {
  // The folder may not be trusted yet, and its settings can name a monitor for git to run.
  const harmless = ["-c", "core.fsmonitor=false", "--no-optional-locks", ...args];
  return (await promisify(execFile)("git", harmless, { cwd, env: { PATH, XDG_CONFIG_HOME, HOME: home }, ...LIMITS }))
    .stdout;
}

export async function describeCheckout(
  { path, isTrusted }: HostInput<"describeCheckout">,
  environment: Environment,
): Promise<HostReply<"describeCheckout">> {
  const commit = await git(path, ["rev-parse", "HEAD"], environment).catch(() => null);
  if (!commit) return null;
  const status = isTrusted ? await git(path, ["status", "--porcelain"], environment).catch(() => null) : null;
  return { commit: commit.trim(), hasChanges: status === null ? null : status !== "" };
}
