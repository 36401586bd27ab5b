// Finds a workspace's files by a few letters of their paths, for a prompt's `@`.
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Environment } from "@rejoin/transcripts";
import { git } from "./checkouts.ts";

const MAX_FOUND = 30;
/** Outside a repository nothing says what to leave out, and the folder can be a whole home. */
const MAX_WALKED = 20_000;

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

async function listByGit(folder: string, environment: Environment): Promise<string[]> {
  const listed = await git(folder, ["ls-files", "--cached", "--others", "--exclude-standard", "-z"], environment);
  return [...new Set(listed.split("\0"))].filter(Boolean);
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
