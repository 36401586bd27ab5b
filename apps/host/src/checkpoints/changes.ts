// What differs between two checkpoints, for a person to read.
import { type ChangedFile, type ChangeList, type RouteReply, totalsOf } from "@rejoin/protocol";
import { type Comparison, compare, type Difference, type Version } from "./compare.ts";
import { cutToFit } from "./limits.ts";
import { toText } from "./paths.ts";
import type { Checkpoint, Shadow } from "./shadow.ts";

const MAX_PATCH_BYTES = 200_000;

export async function listChanges(
  shadow: Shadow,
  pair: [Checkpoint, Checkpoint],
  signal?: AbortSignal,
): Promise<Pick<ChangeList, "files" | "totals">> {
  if (pair[0].tree === pair[1].tree && pair[0].manifest === pair[1].manifest)
    return { files: [], totals: totalsOf([]) };
  const comparison = await compare(shadow, pair, { inDetail: true, signal });
  const { differences, from, to } = comparison;
  // A file that has only become ignored, or has ceased to be, was neither deleted nor added.
  const known = differences.filter(
    (one) => (one.from || !from.isBlindTo(one.path)) && (one.to || !to.isBlindTo(one.path)),
  );
  const files = [...known.map(describe), ...largeChanges(comparison)].sort((a, b) => (a.path < b.path ? -1 : 1));
  return { files: cutToFit(files), totals: totalsOf(files) };
}

function describe({ path, oldPath, from, to, lines }: Difference): ChangedFile {
  return {
    path: toText(path),
    change: oldPath ? "renamed" : from && to ? "modified" : to ? "added" : "deleted",
    oldPath: oldPath && toText(oldPath),
    ...(lines ?? { added: 0, removed: 0 }),
    opaque: lines === null ? "binary" : undefined,
  };
}

function largeChanges({ differences, from, to }: Comparison): ChangedFile[] {
  const heldOnce = new Set(differences.map(({ path }) => path));
  return [...new Set([...from.large.keys(), ...to.large.keys()])].flatMap((path): ChangedFile[] => {
    if (from.large.get(path) === to.large.get(path)) return [];
    if ([from, to].some((side) => !side.large.has(path) && side.isBlindTo(path))) return [];
    const [was, is] = [from, to].map((side) => side.large.has(path) || heldOnce.has(path));
    const change = was && is ? "modified" : is ? "added" : "deleted";
    return [{ path: toText(path), change, added: 0, removed: 0, opaque: "large" }];
  });
}

export async function readDiff(
  shadow: Shadow,
  pair: [Checkpoint, Checkpoint],
  { path, oldPath = path }: { path: string; oldPath?: string },
): Promise<RouteReply<"getFileDiff">> {
  const { differences, from, to } = await compare(shadow, pair);
  const find = (wanted: string): Difference | undefined => differences.find((one) => toText(one.path) === wanted);
  const [old, latest] = [find(oldPath), find(path)];
  const isUnknown =
    (old && !old.from && from.isBlindTo(old.path)) || (latest && !latest.to && to.isBlindTo(latest.path));
  const patch = isUnknown ? "" : await hunksOf(shadow, old?.from, latest?.to);
  return { patch: toText(patch.slice(0, MAX_PATCH_BYTES)), isCut: patch.length > MAX_PATCH_BYTES };
}

/** By blob, since a name that is not UTF-8 cannot be an argument. */
async function hunksOf(shadow: Shadow, from?: Version | null, to?: Version | null): Promise<string> {
  if (from?.blob && to?.blob) {
    const patch = await shadow.git(["diff", from.blob, to.blob]);
    const start = patch.indexOf("\n@@");
    return start < 0 ? "" : patch.slice(start + 1);
  }
  const blob = from?.blob ?? to?.blob;
  const text = blob ? (await shadow.git(["cat-file", "blob", blob])).slice(0, MAX_PATCH_BYTES) : "";
  if (!text || text.includes("\0")) return "";
  const lines = text.replace(/\n$/, "").split("\n");
  const [sign, ranges] = to ? ["+", `-0,0 +1,${lines.length}`] : ["-", `-1,${lines.length} +0,0`];
  return `@@ ${ranges} @@\n${lines.map((line) => `${sign}${line}\n`).join("")}`;
}
