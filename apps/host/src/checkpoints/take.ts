// Takes a checkpoint. Git's index remembers the last one, so only what has been touched since is read.
import { readFile, stat, statfs } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { GitFailure } from "./git.ts";
import { Inspection } from "./inspection.ts";
import { type Limits, NoCheckpoint } from "./limits.ts";
import { type ListingOptions, listFolder } from "./listing.ts";
import { asFields, type BytePath, fieldsOf, look } from "./paths.ts";
import { type Checkpoint, type Manifest, remove, replaceFile, type Shadow } from "./shadow.ts";

/**
 * Describes the checkpoint that git's index holds. It is removed while the index changes, so an index without it is
 * discarded.
 */
interface Last {
  checkpoint: Checkpoint;
  manifest: Manifest;
  recent: BytePath[];
}
const LAST = "last.json";

export interface TakeOptions extends ListingOptions {
  limits: Limits;
}

/** Only one may run on a shadow at a time. */
export async function takeCheckpoint(shadow: Shadow, options: TakeOptions, signal: AbortSignal): Promise<Checkpoint> {
  const stats = await look(shadow.folder, "");
  await shadow.create();
  if (!stats) return takeEmpty(shadow);
  try {
    return await attempt(shadow, options, signal);
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    // A file changed while git read it, or the index is damaged.
    await forgetLast(shadow);
    return attempt(shadow, options, signal);
  }
}

/** Of a folder that has been deleted, so that it can be brought back. */
async function takeEmpty(shadow: Shadow): Promise<Checkpoint> {
  const manifest: Manifest = { umask: 0o022, modes: [], leftOut: [], large: [] };
  const tree = await shadow.git(["mktree"]);
  const manifestId = await shadow.git(["hash-object", "-w", "--stdin"], { input: JSON.stringify(manifest) });
  return { tree: tree.trim(), manifest: manifestId.trim() };
}

export function readLast(shadow: Shadow): Promise<Last | null> {
  return readFile(shadow.pathOf(LAST), "utf8")
    .then((text) => JSON.parse(text))
    .catch(() => null);
}

export async function forgetLast(shadow: Shadow): Promise<void> {
  for (const name of [LAST, "index", "index.lock"]) await remove(shadow.pathOf(name));
}

async function attempt(shadow: Shadow, options: TakeOptions, signal: AbortSignal): Promise<Checkpoint> {
  const { limits } = options;
  const last = await readLast(shadow);
  if (!last) await forgetLast(shadow);
  const git = (args: string[], input?: string): Promise<string> =>
    shadow.git(args, { workTree: shadow.folder, input, signal });
  const [listing, indexed, touched] = await Promise.all([
    listFolder(shadow, options, limits.files, signal),
    last ? git(["ls-files", "-z"]).then(fieldsOf) : [],
    last ? git(["diff-files", "-z", "--name-only"]).then(fieldsOf) : [],
  ]);
  if (listing.files.length > limits.files)
    throw new NoCheckpoint(`The folder has more than ${limits.files.toLocaleString("en")} files.`);

  // It starts as all of the index. Each file that is still there is taken out below, and the rest then leave the index.
  const stale = new Set<BytePath>(indexed);
  const isTouched = new Set(touched);
  const doubtful = new Set([...touched, ...(last?.recent ?? [])]);
  // A file with a merge conflict is listed several times.
  const listed = listing.files.filter((path, index, all) => path !== all[index - 1]);
  const toInspect = listed.filter((path) => doubtful.has(path) || !stale.delete(path));
  const modes = new Map(last?.manifest.modes);
  for (const path of stale) modes.delete(path);
  // Where a folder lets its group write, its files usually do too.
  const umask = last?.manifest.umask ?? ((await stat(shadow.folder)).mode & 0o020 ? 0o002 : 0o022);
  const found = new Inspection(shadow.folder, limits.fileBytes, umask, modes);
  await found.run(toInspect, signal);
  // Git would have seen a change to a recent file's bytes. Only its permissions were in doubt.
  const toStore = found.storable.filter((path) => !stale.delete(path) || isTouched.has(path));
  await assertRoom(shadow, found.bytes, limits);

  const manifest: Manifest = {
    umask,
    modes: [...modes].sort(),
    leftOut: [...listing.leftOut, ...found.leftOut].sort(),
    large: found.large.sort(),
  };
  const hasSameFiles = stale.size === 0 && toStore.length === 0;
  const hasSameManifest = isDeepStrictEqual(manifest, last?.manifest);
  if (last && hasSameFiles && hasSameManifest && last.recent.length === 0) return last.checkpoint;

  const writeTree = async (): Promise<string> => {
    if (stale.size > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], asFields([...stale]));
    await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], asFields(toStore));
    return git(["write-tree"]);
  };
  if (!hasSameFiles) await remove(shadow.pathOf(LAST));
  const tree = last && hasSameFiles ? last.checkpoint.tree : await writeTree();
  const manifestId =
    last && hasSameManifest
      ? last.checkpoint.manifest
      : await git(["hash-object", "-w", "--stdin"], JSON.stringify(manifest));
  const checkpoint = { tree: tree.trim(), manifest: manifestId.trim() };
  await replaceFile(shadow.pathOf(LAST), JSON.stringify({ checkpoint, manifest, recent: found.recent }));
  return checkpoint;
}

async function assertRoom(shadow: Shadow, bytes: number, limits: Limits): Promise<void> {
  if (bytes > limits.newBytes)
    throw new NoCheckpoint(`The folder has more than ${Math.round(limits.newBytes / 2 ** 20)} MiB of new files.`);
  const { bavail, bsize } = await statfs(shadow.gitDir);
  if (bavail * bsize < bytes + limits.freeBytes) throw new NoCheckpoint("The machine's disk is nearly full.");
}
