// What it takes to bring a folder from one checkpoint to another, without touching what either could not see.
import { readdir } from "node:fs/promises";
import { type Contents, compare, type Difference } from "./compare.ts";
import { type BytePath, isPartial, look, onDisk, parentsOf } from "./paths.ts";
import type { Checkpoint, Shadow } from "./shadow.ts";

export interface FileRestorePlan {
  steps: Difference[];
  /** These differ too, and are left alone. */
  kept: BytePath[];
  current: Contents;
  target: Contents;
}

export interface Scope {
  /** No other path is looked at. */
  only?: Set<BytePath>;
  /** These are kept. */
  spared?: Set<BytePath>;
}

/** `current` must be the folder as it is. */
export async function planFileRestore(
  shadow: Shadow,
  pair: [current: Checkpoint, target: Checkpoint],
  { only, spared }: Scope = {},
): Promise<FileRestorePlan> {
  const { differences, from: current, to: target } = await compare(shadow, pair);
  const wanted = differences.filter(({ path }) => !only || only.has(path));
  // A file that the target left out was there at the time, so its absence from the tree is no reason to delete it.
  const allowed = wanted.filter(({ path, to }) => !spared?.has(path) && (to || !target.isBlindTo(path)));
  const deleted = new Set(allowed.flatMap(({ path, to }) => (to ? [] : path)));
  const steps = new Set<Difference>();
  for (const step of allowed) {
    if (step.from || (await isFree(shadow.folder, step.path, deleted).catch(() => false))) steps.add(step);
  }
  return { steps: [...steps], kept: wanted.flatMap((one) => (steps.has(one) ? [] : one.path)), current, target };
}

/** Whether a file can be made there, once those are deleted. */
async function isFree(folder: string, path: BytePath, deleted: Set<BytePath>): Promise<boolean> {
  for (const parent of parentsOf(path)) {
    const stats = await look(folder, parent);
    if (!stats?.isDirectory()) return !stats || deleted.has(parent);
  }
  return isEmptied(folder, path, deleted);
}

async function isEmptied(folder: string, path: BytePath, deleted: Set<BytePath>): Promise<boolean> {
  const stats = await look(folder, path);
  if (!stats?.isDirectory()) return !stats || deleted.has(path) || isPartial(path);
  for (const name of await readdir(onDisk(folder, path), "latin1"))
    if (!(await isEmptied(folder, `${path}/${name}`, deleted))) return false;
  return true;
}
