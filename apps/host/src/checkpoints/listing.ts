// Which of a folder's files a checkpoint is to hold. A repository is only read, to learn what it tracks and ignores.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Environment } from "@rejoin/transcripts";
import { type GitCall, GitFailure, runGit } from "./git.ts";
import { type BytePath, contains, fieldsOf, isPartial, look, parentsOf, toBytePath, toText } from "./paths.ts";
import type { Shadow } from "./shadow.ts";

/** Outside a repository there is seldom a `.gitignore` to say so. */
const USUALLY_IGNORED = ["node_modules/", ".venv/", "__pycache__/"];
const SUBMODULE = "H 160000";

export interface Listing {
  /** Some may be gone, since a repository lists all that it tracks. */
  files: BytePath[];
  /** A folder's path ends in a slash. */
  leftOut: BytePath[];
}

export interface ListingOptions {
  environment: Environment;
  /** Rejoin's own folder and the agents', which going back must never rewind. */
  privateFolders: string[];
  maxListingBytes?: number;
}

/** It gives up once it has more than `maxFiles`. */
export async function listFolder(
  shadow: Shadow,
  options: ListingOptions,
  maxFiles: number,
  signal: AbortSignal,
): Promise<Listing> {
  const { folder } = shadow;
  const { home, env } = options.environment;
  const under = (path: string): string => relative(folder, path) && `${relative(folder, path)}/`;
  const hidden = options.privateFolders.filter((path) => path !== folder && contains(folder, path)).map(under);
  // A home's hidden entries are its keys, settings and histories.
  if (contains(folder, home)) hidden.push(`${under(home)}.`);
  const variables = { PATH: env.PATH, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME, HOME: home };
  const listing: Listing = { files: [], leftOut: [] };
  const hiddenBytes = hidden.map(toBytePath);
  const isHidden = (path: BytePath): boolean => hiddenBytes.some((start) => path.startsWith(start));

  const prefixes: BytePath[] = [""];
  for (const prefix of prefixes) {
    const call = { cwd: join(folder, toText(prefix)), env: variables, signal, maxOutputBytes: options.maxListingBytes };
    if (listing.files.length > maxFiles) break;
    const { entries, ignored } = await listOne(shadow, call, prefix ? [] : hidden);
    for (const path of ignored) if (!isHidden(prefix + path)) listing.leftOut.push(prefix + path);
    for (const entry of entries) {
      const path = prefix + entry.slice(entry[0] === "?" ? 2 : entry.indexOf("\t") + 1);
      if (isHidden(path)) continue;
      if (isPartial(path)) listing.leftOut.push(path);
      else if (!path.endsWith("/") && !entry.startsWith(SUBMODULE)) listing.files.push(path);
      else {
        // Git does not look into another repository, so that is listed by itself.
        const nested = path.replace(/\/?$/, "/");
        if (await canEnter(folder, nested)) prefixes.push(nested);
        else if (toBytePath(toText(nested)) !== nested) listing.leftOut.push(nested);
        else listing.files.push(nested.slice(0, -1));
      }
    }
  }
  return listing;
}

async function canEnter(folder: string, nested: BytePath): Promise<boolean> {
  // A process can be started only in a folder whose name is text.
  if (toBytePath(toText(nested)) !== nested) return false;
  for (const parent of parentsOf(nested)) if (!(await look(folder, parent))?.isDirectory()) return false;
  return true;
}

interface Entries {
  /** As `ls-files -t --stage` prints them. */
  entries: string[];
  ignored: BytePath[];
}

async function listOne(shadow: Shadow, call: GitCall, hidden: string[]): Promise<Entries> {
  if (await isInRepository(call)) {
    // Git refuses a repository that is broken or another user's. It is then a folder like any other.
    const found = await listWith([], call).catch((error) =>
      error instanceof GitFailure ? null : Promise.reject(error),
    );
    // In a submodule that is not checked out, it lists only that submodule.
    if (found && !found.entries[0]?.endsWith("\t./")) return found;
  }
  const env = { GIT_DIR: shadow.gitDir, GIT_WORK_TREE: call.cwd, GIT_INDEX_FILE: shadow.pathOf("no-index") };
  // So that git need not walk through them.
  const skipped = hidden.map((start) => `/${start.replace(/[\\*?[]/g, "\\$&").replace(/\.$/, ".*")}`);
  const excludes = [...USUALLY_IGNORED, ...skipped].map((pattern) => `--exclude=${pattern}`);
  return listWith(excludes, { ...call, env: { ...call.env, ...env } });
}

/** A folder that the repository around it ignores whole is not a part of that. */
async function isInRepository(call: GitCall): Promise<boolean> {
  if (existsSync(join(call.cwd, ".git"))) return true;
  return runGit(["check-ignore", "-q", "."], call).then(
    () => false,
    (error) => (error instanceof GitFailure ? error.exitCode === 1 : Promise.reject(error)),
  );
}

async function listWith(excludes: string[], call: GitCall): Promise<Entries> {
  const list = async (...flags: string[]): Promise<string[]> =>
    fieldsOf(await runGit(["ls-files", "-z", "--others", "--exclude-standard", ...excludes, ...flags], call));
  const [entries, ignored] = await Promise.all([list("-t", "--stage"), list("--ignored", "--directory")]);
  // Git also names a folder that merely has nothing else in it, just before the files that are ignored there.
  const isOnlyAround = (path: BytePath, next = ""): boolean => path.endsWith("/") && next.startsWith(path);
  return { entries, ignored: ignored.filter((path, index) => !isOnlyAround(path, ignored[index + 1])) };
}
