import { execFile } from "node:child_process";
import { NoCheckpoint, TooManyFiles } from "./limits.ts";

const MAX_OUTPUT_BYTES = 32 * 2 ** 20;

export interface GitCall {
  cwd: string;
  /** All that it is given. */
  env: NodeJS.ProcessEnv;
  input?: string;
  maxOutputBytes?: number;
  signal?: AbortSignal;
}

export class GitFailure extends Error {
  readonly exitCode: unknown;

  constructor(words: string, exitCode: unknown) {
    super(`Git said: ${words}`);
    this.exitCode = exitCode;
  }
}

/** Input and output have a character for each byte. It settles only once the process has gone. */
export function runGit(args: string[], call: GitCall): Promise<string> {
  const { cwd, env, input, signal, maxOutputBytes = MAX_OUTPUT_BYTES } = call;
  signal?.throwIfAborted();
  // A repository's settings can name a monitor to run, or a remote to fetch missing objects from.
  const guarded = ["-c", "core.fsmonitor=false", ...args];
  const variables = { ...env, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "none" };
  const options = { cwd, env: variables, encoding: "buffer", maxBuffer: maxOutputBytes } as const;
  return new Promise((resolve, reject) => {
    const stop = (): void => void child.kill("SIGKILL");
    const child = execFile("git", guarded, options, (error, stdout, stderr) => {
      signal?.removeEventListener("abort", stop);
      if (!error) resolve(stdout.toString("latin1"));
      else if (signal?.aborted) reject(signal.reason);
      else if (error.code === "ENOENT") reject(new NoCheckpoint("Git is not installed on this machine."));
      else if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER")
        reject(new TooManyFiles("The folder has too many files."));
      else reject(new GitFailure(stderr.toString().trim().slice(-500) || error.message, error.code));
    });
    signal?.addEventListener("abort", stop);
    // Its exit tells why it did not read it all.
    child.stdin?.on("error", () => {}).end(input ?? "", "latin1");
  });
}
