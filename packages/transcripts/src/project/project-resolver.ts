import { execFile } from "node:child_process";
import { realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Clock, Project } from "@rejoin/protocol";
import { LRUCache } from "lru-cache";
import pRetry from "p-retry";
import { fingerprintOf, unlessMissing } from "../disk/source-file.ts";
import type { Environment } from "../environment.ts";
import { remoteKey } from "./remote-key.ts";

const MAX_CACHED_CHECKOUTS = 1000;
/** For what can change with the repository's own config untouched, such as an ssh alias or a global `insteadOf`. */
export const PROJECT_LIFETIME_MS = 5 * 60_000;
const GIT_TIMEOUT_MS = 10_000;
const GIT_RETRIES = { retries: 2, minTimeout: 50, factor: 4 };
const NO_SUCH_REMOTE = 2;

interface Answer {
  project: Project;
  configFile: string;
  /** Of that file, from before it was read. */
  configStamp: string;
}

const unkeyed = (kind: Project["kind"], reason: string, localRoot: string | null = null): Project => ({
  kind,
  key: null,
  localRoot,
  reason,
});

/** Says which project a folder belongs to. A failure is thrown, and is never remembered or taken for an answer. */
export class ProjectResolver {
  readonly #environment: Environment;
  /** By the folder that holds `.git`. */
  readonly #answers: LRUCache<string, Answer>;

  constructor(environment: Environment, clock: Clock) {
    this.#environment = environment;
    this.#answers = new LRUCache({
      max: MAX_CACHED_CHECKOUTS,
      ttl: PROJECT_LIFETIME_MS,
      ttlResolution: 0,
      perf: clock,
      fetchMethod: (checkout) => pRetry(() => this.#ask(checkout), GIT_RETRIES),
    });
  }

  async resolve(folder: string | null): Promise<Project> {
    if (!folder) return unkeyed("orphaned", "The transcript does not name its folder.");
    const real = isAbsolute(folder) && !folder.includes("\0") ? await unlessMissing(realpath(folder)) : null;
    if (!real || !(await stat(real)).isDirectory()) return unkeyed("orphaned", "Its folder is gone.");
    const checkout = await findCheckout(real);
    if (!checkout) return unkeyed("standalone", "Its folder is not in a git repository.");

    const cached = this.#answers.get(checkout);
    const forceRefresh = cached !== undefined && cached.configStamp !== (await stampOf(cached.configFile));
    return (await this.#answers.forceFetch(checkout, { forceRefresh })).project;
  }

  async #ask(checkout: string): Promise<Answer> {
    const found = await this.#git(checkout, ["rev-parse", "--git-common-dir"]);
    // A worktree whose repository has been deleted, or an empty `.git`.
    if (found.code !== 0 && /not a git repository|invalid gitfile/.test(found.stderr)) {
      const project = unkeyed("standalone", "Its folder is not in a git repository.");
      return { project, configFile: join(checkout, ".git"), configStamp: await stampOf(join(checkout, ".git")) };
    }
    const gitFolder = await realpath(resolve(checkout, answerOf(found)));
    const localRoot = basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder;
    const configFile = join(gitFolder, "config");
    const configStamp = await stampOf(configFile);
    return { project: await this.#classify(checkout, localRoot), configFile, configStamp };
  }

  async #classify(checkout: string, localRoot: string): Promise<Project> {
    const origin = await this.#git(checkout, ["remote", "get-url", "--all", "origin"]);
    if (origin.code === NO_SUCH_REMOTE) return unkeyed("standalone", "Its repository has no origin.", localRoot);
    const [url = "", ...others] = new Set(answerOf(origin).split("\n"));
    if (others.length > 0) return unkeyed("standalone", "Its repository's origin has several URLs.", localRoot);
    const key = await remoteKey(url, this.#environment.home);
    if (!key) return unkeyed("standalone", "Its repository's origin is not a URL that names a host.", localRoot);
    return { kind: "remote", key, localRoot, reason: null };
  }

  #git(cwd: string, args: string[]): Promise<GitRun> {
    // Few variables: one such as GIT_DIR would point it at another repository, and Rejoin's secrets are not for it.
    const { PATH, XDG_CONFIG_HOME, SystemRoot } = this.#environment.env;
    const env = { PATH, XDG_CONFIG_HOME, SystemRoot, HOME: this.#environment.home, LC_ALL: "C" };
    return new Promise((done) => {
      execFile("git", args, { cwd, env, timeout: GIT_TIMEOUT_MS }, (error, stdout, stderr) =>
        done({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr: stderr || (error?.message ?? "") }),
      );
    });
  }
}

interface GitRun {
  code: unknown;
  stdout: string;
  stderr: string;
}

function answerOf({ code, stdout, stderr }: GitRun): string {
  if (code === 0) return stdout.replace(/\n$/, "");
  throw new Error(`git failed (${code}): ${stderr.trim().split("\n")[0]}`);
}

/** Looked for on every call, so that a `git init` is noticed at once, and a plain folder needs no git. */
async function findCheckout(folder: string): Promise<string | null> {
  if (await unlessMissing(stat(join(folder, ".git")))) return folder;
  return dirname(folder) === folder ? null : findCheckout(dirname(folder));
}

async function stampOf(file: string): Promise<string> {
  const stats = await unlessMissing(stat(file));
  return stats ? fingerprintOf(stats) : "";
}
