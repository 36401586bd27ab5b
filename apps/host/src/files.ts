// Finds a workspace's files by a few letters of their paths, for a prompt's `@`.
import { execFile } from "node:child_process";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "@rejoin/transcripts";

const MAX_FOUND = 30;
/** Outside a repository nothing says what to leave out, and the folder can be a whole home. */
const MAX_WALKED = 20_000;
const GIT_LIMITS = { timeout: 5000, maxBuffer: 64 * 1024 * 1024 };

/** Best first: by the start of a file's name, by any part of its name or its path, and then by letters in order. */
export async function findFiles(workspace: string, query: string, environment: Environment): Promise<string[]> {
  const paths = await listByGit(workspace, environment).catch(() => walk(workspace));
  const wanted = query.toLowerCase();
  return paths
    .map((path) => ({ path, rank: rankOf(path.toLowerCase(), wanted) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length)
    .slice(0, MAX_FOUND)
    .map(({ path }) => path);
}

function rankOf(path: string, wanted: string): number {
  const name = basename(path);
  return [name.startsWith(wanted), name.includes(wanted), path.includes(wanted), hasInOrder(path, wanted)].indexOf(
    true,
  );
}

function hasInOrder(text: string, letters: string): boolean {
  let from = 0;
  return [...letters].every((letter) => {
    from = text.indexOf(letter, from) + 1;
    return from > 0;
  });
}

async function listByGit(cwd: string, { env: { PATH, XDG_CONFIG_HOME }, home }: Environment): Promise<string[]> {
  // The folder may not be trusted yet, and its settings can name a monitor for git to run.
  const args = ["-c", "core.fsmonitor=false", "ls-files", "--cached", "--others", "--exclude-standard", "-z"];
  const { stdout } = await promisify(execFile)("git", args, {
    cwd,
    env: { PATH, XDG_CONFIG_HOME, HOME: home },
    ...GIT_LIMITS,
  });
  return [...new Set(stdout.split("\0"))].filter(Boolean);
}

/** The shallowest first. */
async function walk(root: string): Promise<string[]> {
  const [folders, files] = [[""], [] as string[]];
  for (const folder of folders) {
    if (folders.length + files.length >= MAX_WALKED) break;
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) files.push(join(folder, entry.name));
      else if (!entry.name.startsWith(".") && entry.name !== "node_modules") folders.push(join(folder, entry.name));
    }
  }
  return files;
}
