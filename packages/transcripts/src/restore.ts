import { existsSync } from "node:fs";
import { lstat, mkdir, rm, utimes } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { type Clock, RejoinError, type RestoredFile, type RouteReply } from "@rejoin/protocol";
import { type BackupApi, readRevision } from "./backup-api.ts";
import { listWriters } from "./disk/file-writers.ts";
import { replaceFile } from "./disk/replace-file.ts";
import { resolveRoot } from "./disk/resolve-root.ts";
import { examine, fingerprintOf, SourceFile, unlessMissing } from "./disk/source-file.ts";
import { clearAbandonedTemporaries } from "./disk/temporaries.ts";
import { isWithin, withSlashes } from "./disk/walk.ts";
import type { Environment } from "./environment.ts";
import type { Format } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";
import { backUp, compare } from "./import/back-up.ts";
import { importQuietly } from "./import/import-quietly.ts";
import { joinRevisions } from "./join-revisions.ts";

type PlannedFile = RouteReply<"planRestore">["files"][number];

export interface RestoreOptions {
  backupApi: BackupApi;
  environment: Environment;
  host: string;
  clock: Clock;
  /** A conversation's id, or the agent's own id for the session. */
  id: string;
  revision?: number;
  /** The agent's own, by default. */
  root?: string;
  /** Whether a different file may be replaced. With `ifBackedUp` it may be only if the backup has all that it holds. */
  replace?: boolean | "ifBackedUp";
}

interface Destination {
  planned: PlannedFile;
  path: string;
}

interface Step extends Destination, RestoredFile {
  /** The file that is there now. It can be another form of `path`, such as a compressed one. */
  existing: Existing | null;
}

interface Existing {
  path: string;
  fingerprint: string;
  /**
   * A sequel is what a file went on with after it lost history. This file is the last sequel, or has grown from it, so
   * the file as it now is gets joined to the old history.
   */
  isSequel: boolean;
  isBackedUp: boolean;
}

/** Writes a transcript back, with all that it depends on. If any file is in the way, it writes nothing. */
export async function restore(options: RestoreOptions): Promise<RestoredFile[]> {
  const { backupApi, environment, host, clock, id, revision } = options;
  const { conversationId, agent, places, workspace } = await backupApi.call("getTranscript", { id });
  const format = FORMATS[agent];
  // A file that nobody follows can have come back, or have lost history and gone on, since it was last seen.
  const unseen = places
    .filter((place) => place.host === host && revision === undefined && (options.replace || !place.present))
    .flatMap(({ root: dir, path }) =>
      format.storage.formsOf(join(dir, path)).map((form) => ({ agent, dir, path: form })),
    )
    .filter(({ path }) => existsSync(path));
  await importQuietly(unseen, options);
  const { files } = await backupApi.call("planRestore", { id: conversationId, revision });
  const ownRoots = await Promise.all(format.roots(environment).map(resolveRoot));
  const root = await resolveRoot(options.root ?? format.roots(environment)[0]);
  const isOwn = root === ownRoots[0];
  const restoring = { root, workspace, environment, now: new Date(clock.now()) };

  const destinations: Destination[] = [];
  for (const planned of files) {
    const ownPath = (await format.relocate?.(planned.ownPath, restoring)) ?? planned.ownPath;
    destinations.push({ planned, path: await pathBelow(root, isOwn ? ownPath : planned.path) });
  }
  const steps = await (format.storage.handOver ? handOver : writeFiles)(destinations, format, options);
  if (isOwn && steps[0]) await format.settle?.(pathAfter(steps[0]), restoring);
  // A copy in a folder that nobody imports from could vanish unnoticed, so it does not count as being on disk.
  if (places.some((place) => place.host === host && (isOwn ? ownRoots : [root]).includes(place.root))) {
    for (const step of steps) {
      const chosen = revision !== undefined && step === steps[0];
      if (step.outcome !== "unchanged") await reportOnDisk(step, { format, root, chosen }, options);
    }
  }
  for (const step of steps) {
    const isRewritten = step.outcome === "replaced" || (revision !== undefined && step === steps[0]);
    await format.reindex?.(pathAfter(step), { environment, isRewritten });
  }
  return steps.map(({ path, outcome }) => ({ path, outcome }));
}

/** Tells the server that a file is on disk again. `chosen` means that the person asked for this very revision. */
async function reportOnDisk(
  { planned, path }: Step,
  { format, root, chosen }: { format: Format; root: string; chosen: boolean },
  { backupApi, host, clock }: RestoreOptions,
): Promise<void> {
  const { file, revision, size, sequels } = planned;
  const place = { host, root, path: withSlashes(relative(root, path)) };
  const sighting = { ...place, modifiedAt: clock.now(), fingerprint: null };
  // A joined file, or a session that its agent has taken in, has bytes that no revision holds yet.
  const reported =
    sequels.length > 0 || format.storage.handOver
      ? format.storage.open(path, (opened) => opened.backUp(backupApi, { key: file, place, isProvisional: true }))
      : backupApi.call("saveFile", { file, revision, held: size, sighting, chosen });
  // A conflict means that it is a deleted transcript which a fork needs, or that an importer has been quicker.
  await reported.catch((error) => error.code === "conflict" || Promise.reject(error));
}

async function handOver(destinations: Destination[], format: Format, options: RestoreOptions): Promise<Step[]> {
  const { backupApi, environment } = options;
  const steps: Step[] = [];
  for (const { planned, path } of destinations) {
    const sequels = planned.sequels.map((sequel) => readRevision(backupApi, planned.file, sequel));
    const backup = joinRevisions(format, readRevision(backupApi, planned.file, planned), sequels);
    const wasLacking = await format.storage.handOver?.(path, backup, environment);
    steps.push({ planned, path, outcome: wasLacking ? "written" : "unchanged", existing: null });
  }
  return steps;
}

async function writeFiles(destinations: Destination[], format: Format, options: RestoreOptions): Promise<Step[]> {
  const { backupApi, clock, revision } = options;
  const steps: Step[] = [];
  for (const { planned, path } of destinations) {
    // A file that has only grown has lost nothing, and is cut back only if that very revision was asked for.
    const mayHaveGrown = steps.length > 0 || revision === undefined;
    steps.push({ planned, path, ...(await decide(backupApi, format, planned, path, mayHaveGrown)) });
  }
  const mayReplace = ({ isSequel, isBackedUp }: Existing): boolean =>
    options.replace === "ifBackedUp" ? isSequel || isBackedUp : Boolean(options.replace);
  const inTheWay = steps.flatMap(({ outcome, existing }) =>
    outcome === "replaced" && existing && !mayReplace(existing) ? existing.path : [],
  );
  if (inTheWay.length > 0) {
    throw new RejoinError("conflict", `A different file is at ${inTheWay.join(", and at ")}.`, { reason: "differs" });
  }

  for (const folder of new Set(steps.map(({ path }) => dirname(path)))) await clearAbandonedTemporaries(folder);
  for (const { outcome, existing } of steps)
    if (outcome === "replaced" && existing) await assertNoWriter(existing.path);
  // The transcript goes last, so that its agent never finds it without what it depends on.
  for (const step of steps.toReversed()) {
    if (step.outcome !== "unchanged") await write(backupApi, format, step);
    // Claude Code deletes by modification time, so an old one would have the file deleted again.
    const now = new Date(clock.now());
    await utimes(pathAfter(step), now, now);
  }
  return steps;
}

function pathAfter({ outcome, existing, path }: Step): string {
  return outcome === "unchanged" ? (existing?.path ?? path) : path;
}

/** Neither a name from the server nor a link on the way can lead out of the root. */
async function pathBelow(root: string, below: string): Promise<string> {
  const path = join(root, below);
  if (path === root || !isWithin(path, root)) throw new RejoinError("conflict", `${below} would be outside ${root}.`);
  let reached = root;
  for (const part of relative(root, path).split(sep)) {
    reached = join(reached, part);
    if ((await unlessMissing(lstat(reached)))?.isSymbolicLink()) {
      throw new RejoinError("conflict", `${reached} is a symbolic link, and nothing is written through those.`);
    }
  }
  return path;
}

async function decide(
  backupApi: BackupApi,
  { storage }: Format,
  planned: PlannedFile,
  path: string,
  mayHaveGrown: boolean,
): Promise<Pick<Step, "outcome" | "existing">> {
  for (const candidate of storage.formsOf(path)) {
    const stats = await unlessMissing(examine(candidate));
    if (!stats) continue;
    const { revisions } = await backupApi.call("listDigests", { file: planned.file });
    const look = async (file: SourceFile): Promise<Pick<Step, "outcome" | "existing">> => {
      const held: typeof revisions = [];
      for (const one of revisions) if (one.size <= file.size && (await compare(file, one.chunks))) held.push(one);
      const find = (wanted?: number): (typeof held)[number] | undefined => held.find(({ number }) => number === wanted);
      const own = planned.sequels.length === 0 && find(planned.revision);
      const existing = {
        path: candidate,
        fingerprint: fingerprintOf(stats),
        isSequel: find(planned.sequels.at(-1)?.revision) !== undefined,
        isBackedUp: held.some(({ size }) => size === file.size),
      };
      return { outcome: own && (mayHaveGrown || file.size === own.size) ? "unchanged" : "replaced", existing };
    };
    return SourceFile.use(candidate, look, stats).catch(({ message }) => {
      throw new RejoinError("conflict", `${candidate} is in the way, and cannot be saved. ${message} Move it aside.`);
    });
  }
  return { outcome: "written", existing: null };
}

/** A process that held the old file open would go on writing to that, and no name would lead to what it wrote. */
async function assertNoWriter(path: string): Promise<void> {
  const [pid] = await listWriters(path);
  if (!pid) return;
  throw new RejoinError("conflict", `Process ${pid} is writing to ${path}. Quit it first.`, { reason: "elsewhere" });
}

async function write(backupApi: BackupApi, format: Format, { planned, path, existing }: Step): Promise<void> {
  const { file: key } = planned;
  const old = readRevision(backupApi, key, planned);
  const sequels = planned.sequels.map((sequel) => readRevision(backupApi, key, sequel));
  const saveWhatIsThere = async (): Promise<void> => {
    if (existing) {
      const saved = await SourceFile.use(existing.path, (file) => backUp(backupApi, file, { key }));
      if (saved.outcome === "deleted") throw new RejoinError("conflict", `${existing.path} could not be saved first.`);
    }
    const now = await unlessMissing(lstat(existing?.path ?? path));
    if ((now ? fingerprintOf(now) : undefined) !== existing?.fingerprint) {
      throw new RejoinError("conflict", `${path} changed during the restore. Is its agent running?`);
    }
  };
  const writeWith = (later: AsyncIterable<Buffer>[]): Promise<void> =>
    replaceFile(path, later.length > 0 ? joinRevisions(format, old, later) : old, null, saveWhatIsThere);

  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  if (existing?.isSequel) await SourceFile.use(existing.path, (file) => writeWith(sequels.with(-1, file.pieces())));
  else await writeWith(sequels);
  // Its agent would go on reading the form that it prefers.
  const forms = format.storage.formsOf(path);
  if (existing && forms.indexOf(existing.path) < forms.indexOf(path)) await rm(existing.path);
}
