import { type BytePath, fieldsOf, parentsOf } from "./paths.ts";
import { type Checkpoint, type Manifest, type Shadow, usualMode } from "./shadow.ts";

const ABSENT = "000000";
const LINK = "120000";
const EXECUTABLE = "100755";

export interface Version {
  /** Undefined if only its permissions differ. */
  blob?: string;
  mode: number | "link";
}

export interface Difference {
  path: BytePath;
  oldPath?: BytePath;
  /** Null where the checkpoint does not hold it. */
  from: Version | null;
  to: Version | null;
  /** Null for a binary file. */
  lines?: { added: number; removed: number } | null;
}

/** A checkpoint's manifest, ready for look-ups. */
export class Contents {
  readonly leftOut: Set<BytePath>;
  readonly modes: Map<BytePath, number>;
  readonly #umask: number;
  readonly large: Map<BytePath, string>;

  constructor({ leftOut, umask, modes, large }: Manifest) {
    this.#umask = umask;
    this.leftOut = new Set(leftOut);
    this.modes = new Map(modes);
    this.large = new Map(large);
  }

  /** The checkpoint cannot say what was at that path. */
  isBlindTo(path: BytePath): boolean {
    return this.leftOut.has(path) || parentsOf(path).some((parent) => this.leftOut.has(`${parent}/`));
  }

  modeOf(path: BytePath, isExecutable: boolean): number {
    return this.modes.get(path) ?? usualMode(this.#umask, isExecutable);
  }

  versionOf(path: BytePath, gitMode: string, blob?: string): Version | null {
    if (gitMode === ABSENT) return null;
    if (gitMode === LINK) return { blob, mode: "link" };
    return { blob, mode: this.modeOf(path, gitMode === EXECUTABLE) };
  }
}

export interface Comparison {
  differences: Difference[];
  from: Contents;
  to: Contents;
}

/** With `inDetail` it finds renames and counts lines, for which git must read the files. */
export async function compare(
  shadow: Shadow,
  [first, second]: [Checkpoint, Checkpoint],
  { inDetail = false, signal }: { inDetail?: boolean; signal?: AbortSignal } = {},
): Promise<Comparison> {
  const flags = inDetail ? ["--find-renames", "--numstat"] : [];
  const reading = shadow.readManifest(first, signal);
  const [output, firstManifest, secondManifest] = await Promise.all([
    shadow.git(["diff-tree", "-r", "-z", "--raw", ...flags, first.tree, second.tree], { signal }),
    reading,
    first.manifest === second.manifest ? reading : shadow.readManifest(second, signal),
  ]);
  const [from, to] = [new Contents(firstManifest), new Contents(secondManifest)];
  const differences = parseDifferences(fieldsOf(output), from, to);
  return { differences: [...differences, ...modeDifferences(differences, from, to)], from, to };
}

export async function pathsBetween(shadow: Shadow, from: Checkpoint, to: Checkpoint): Promise<Set<BytePath>> {
  if (from.tree === to.tree && from.manifest === to.manifest) return new Set();
  return new Set((await compare(shadow, [from, to])).differences.map(({ path }) => path));
}

/** Git prints each file's versions, and then each file's counts in the same order. */
function parseDifferences(fields: string[], from: Contents, to: Contents): Difference[] {
  const differences: Difference[] = [];
  let position = 0;
  const next = (): string => fields[position++] ?? "";
  while (fields[position]?.startsWith(":")) {
    const [oldMode = "", newMode = "", oldBlob, newBlob, status] = next().slice(1).split(" ");
    const oldPath = status?.startsWith("R") ? next() : undefined;
    const path = next();
    differences.push({
      path,
      oldPath,
      from: from.versionOf(oldPath ?? path, oldMode, oldBlob),
      to: to.versionOf(path, newMode, newBlob),
    });
  }
  for (const difference of position < fields.length ? differences : []) {
    const [added, removed] = next().split("\t");
    if (difference.oldPath) position += 2;
    difference.lines = added === "-" ? null : { added: Number(added), removed: Number(removed) };
  }
  return differences;
}

/** Those that git does not see, since it knows only whether a file's owner may run it. */
function modeDifferences(known: Difference[], from: Contents, to: Contents): Difference[] {
  const seen = new Set(known.flatMap(({ path, oldPath }) => [path, oldPath]));
  return [...new Set([...from.modes.keys(), ...to.modes.keys()])].flatMap((path) => {
    const isExecutable = ((from.modes.get(path) ?? to.modes.get(path) ?? 0) & 0o100) !== 0;
    const [oldMode, newMode] = [from.modeOf(path, isExecutable), to.modeOf(path, isExecutable)];
    if (oldMode === newMode || seen.has(path) || path.endsWith("/")) return [];
    return { path, from: { mode: oldMode }, to: { mode: newMode } };
  });
}
