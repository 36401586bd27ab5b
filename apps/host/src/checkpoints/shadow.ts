import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type GitCall, runGit } from "./git.ts";
import type { BytePath } from "./paths.ts";

/** A folder at one moment, as the ids of two of git's objects. */
export interface Checkpoint {
  tree: string;
  manifest: string;
}

/** What a tree cannot say. A folder's path ends in a slash. */
export interface Manifest {
  /** It gives the usual permissions, and `modes` has the others. */
  umask: number;
  modes: [BytePath, number][];
  /** What was there and is not in the tree, since it was ignored, unreadable or too large. */
  leftOut: BytePath[];
  /** The size and time of each file that was too large, which show whether it has changed. */
  large: [BytePath, string][];
}

export const usualMode = (umask: number, isExecutable: boolean): number => (isExecutable ? 0o777 : 0o666) & ~umask;

const SKELETON = {
  config: "[core]\nrepositoryformatversion = 0\nlooseCompression = 1\nprotectNTFS = false\n[index]\nversion = 4\n",
  // It overrules the folder's own attributes, so that bytes are stored as they are.
  "info/attributes": "* -text -filter -ident !eol !working-tree-encoding !diff\n",
  // Last, since it marks the directory as whole.
  HEAD: "ref: refs/heads/unused\n",
};

/** The git directory that holds one folder's checkpoints. It is in the data folder, and reads nobody's settings. */
export class Shadow {
  readonly folder: string;
  readonly gitDir: string;
  readonly #searchPath: string | undefined;

  constructor(root: string, folder: string, searchPath: string | undefined) {
    this.folder = folder;
    this.gitDir = join(root, createHash("sha256").update(folder).digest("hex").slice(0, 32));
    this.#searchPath = searchPath;
  }

  /** Not by `git init`, whose formats and templates depend on the version. */
  async create(): Promise<void> {
    if (existsSync(this.pathOf("HEAD"))) return;
    for (const name of ["objects", "refs", "info"]) await mkdir(this.pathOf(name), { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries(SKELETON)) await replaceFile(this.pathOf(name), text);
  }

  pathOf(name: string): string {
    return join(this.gitDir, name);
  }

  /** It sees no files unless it is given a `workTree`. */
  git(args: string[], call: Partial<Omit<GitCall, "cwd">> & { workTree?: string } = {}): Promise<string> {
    const { workTree } = call;
    const own = { PATH: this.#searchPath, GIT_DIR: this.gitDir, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };
    const env = { ...own, GIT_WORK_TREE: workTree, ...call.env };
    return runGit(args, { ...call, env, cwd: workTree ?? this.gitDir });
  }

  async readManifest({ manifest }: Checkpoint, signal?: AbortSignal): Promise<Manifest> {
    return JSON.parse(await this.git(["cat-file", "blob", manifest], { signal }));
  }

  /** Deletes the contents that none of these holds. */
  async keepOnly(checkpoints: Checkpoint[]): Promise<void> {
    const ids = new Set(checkpoints.flatMap(({ tree, manifest }) => [tree, manifest]));
    await replaceFile(this.pathOf("packed-refs"), [...ids].map((id) => `${id} refs/kept/${id}\n`).join(""));
    await this.git(["prune", "--expire=now"]);
  }

  async measureBytes(): Promise<number> {
    return 1024 * Number(/^size: (\d+)/m.exec(await this.git(["count-objects", "-v"]))?.[1] ?? 0);
  }
}

/** A kill leaves the old text or the new. */
export async function replaceFile(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.new`, text, { mode: 0o600 });
  await rename(`${path}.new`, path);
}

export const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });
