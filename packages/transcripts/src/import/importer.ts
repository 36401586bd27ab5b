import { existsSync, type Stats } from "node:fs";
import { basename } from "node:path";
import type { Clock, ImportFailure, ImportProgress, Root } from "@rejoin/protocol";
import AsyncLock from "async-lock";
import pLimit from "p-limit";
import type { BackupApi } from "../backup-api.ts";
import { resolveRoot } from "../disk/resolve-root.ts";
import { type FileState, isMissing } from "../disk/source-file.ts";
import type { Environment } from "../environment.ts";
import { ProjectResolver } from "../project/project-resolver.ts";
import { ImportStatus } from "./import-status.ts";
import { type ImportContext, ImportedRoot, type Outcome } from "./imported-root.ts";

/** Enough to keep the disk, the parser and the database all busy. */
const FILES_AT_ONCE = 6;

export interface ImporterOptions {
  backupApi: BackupApi;
  environment: Environment;
  host: string;
  clock: Clock;
  /** Called now and then during a long import, and with null at its end. */
  onProgress?(progress: ImportProgress | null): void;
}

export interface ImportReport {
  /** Transcripts that had new bytes. */
  imported: number;
  unchanged: number;
  /** Those of the unchanged that were deleted in Rejoin, and so are left alone. */
  deleted: number;
  skipped: { file: string; reason: string }[];
  failed: ImportFailure[];
}

export interface Target {
  root: ImportedRoot;
  /** The root's folder, or a file or folder in it. */
  path: string;
  onFolder?(path: string, stats: Stats): void;
}

interface Job {
  root: ImportedRoot;
  path: string;
  stats: FileState;
  kind: "transcript" | "superseded" | "sidecar";
}

/** A file that is `requeued` waits for a later round, and is counted then. */
type Step = (job: Job, onSent: (bytes: number) => void) => Promise<"done" | "requeued">;

/** Brings the server up to date with what is on disk. It only ever reads the agents' files. */
export class Importer {
  readonly #context: ImportContext;
  readonly #status: ImportStatus;
  readonly #fileLock = new AsyncLock({ maxPending: Number.POSITIVE_INFINITY });

  constructor(options: ImporterOptions, { isWatching = false } = {}) {
    const { backupApi, host, clock, environment } = options;
    this.#context = { backupApi, host, clock, isWatching, projects: new ProjectResolver(environment, clock) };
    this.#status = new ImportStatus(options);
  }

  /** With `mustExist`, a root that is not there, and that nothing was ever imported from, is taken for a mistake. */
  async importOnce(roots: Root[], { mustExist = false } = {}): Promise<ImportReport> {
    const opened = await this.open(roots);
    const report = await this.import(opened.map((root) => ({ root, path: root.root.dir })));
    for (const { root, isKnown } of mustExist ? opened : []) {
      if (!isKnown && !existsSync(root.dir)) report.failed.push({ file: root.dir, error: "There is no such folder." });
    }
    if (opened.some(({ root }) => existsSync(root.dir))) await this.reportChecked();
    return report;
  }

  /** Tells the server that every root has been gone through, and which of them go on being watched. */
  reportChecked(watching?: string[]): Promise<void> {
    return this.#status.send({ checked: true, watching });
  }

  /** A root may itself be a link, since the owner named it. One that is named twice counts once. */
  async open(roots: Root[]): Promise<ImportedRoot[]> {
    const real = await Promise.all(roots.map(async ({ agent, dir }) => ({ agent, dir: await resolveRoot(dir) })));
    const distinct = new Map(real.map((root) => [`${root.agent} ${root.dir}`, root]));
    return Promise.all([...distinct.values()].map((root) => ImportedRoot.open(root, this.#context)));
  }

  /** A file that fails is reported, and the rest go on. It throws only if the server cannot be reached at all. */
  async import(targets: Target[], signal?: AbortSignal): Promise<ImportReport> {
    const report: ImportReport = { imported: 0, unchanged: 0, deleted: 0, skipped: [], failed: [] };
    const jobs: Job[] = [];
    const markGone: (() => Promise<void>)[] = [];
    const scopes = targets.flatMap((target) =>
      target.root.format.storage.scopeOf(target.path, target.root.root.dir).map((path) => ({ ...target, path })),
    );
    for (const { root, path: start, onFolder } of scopes) {
      const { storage } = root.format;
      const expected = root.expectedAt(start);
      const listing = await storage.list(start, { root: root.root.dir, onFolder });
      markGone.push(() => root.markGone(expected, listing));
      for (const [file, error] of listing.unlisted) report.failed.push({ file, error });
      // What took its place may have lost some of it, so it is backed up once, and then counts as gone.
      for (const [path, stats] of listing.superseded) {
        if (root.hasMet(path)) continue;
        jobs.push({ root, path, stats, kind: "superseded" });
        expected.push(path);
      }
      for (const [path, stats] of listing.files) {
        const isOwned = (): boolean =>
          Boolean(root.ownerOf(path) ?? root.ownerOf(path, (owner) => listing.files.has(owner)));
        const kind = storage.isTranscript(path) ? "transcript" : "sidecar";
        if (kind === "sidecar" && !isOwned()) continue;
        const outcome = root.settled(path, stats);
        if (!outcome) jobs.push({ root, path, stats, kind });
        else if (kind === "transcript") tally(report, path, outcome);
      }
    }

    await this.#status.during(jobs, () => this.#run(jobs, report, signal));
    // Last, so that a transcript which has only moved is never taken for gone.
    for (const mark of markGone) await mark();
    for (const list of [report.skipped, report.failed]) list.sort((a, b) => (a.file < b.file ? -1 : 1));
    await this.#status.noteFailures(
      scopes.map(({ path }) => path),
      report.failed,
    );
    return report;
  }

  async #run(jobs: Job[], report: ImportReport, signal?: AbortSignal): Promise<void> {
    const superseded = jobs.filter(({ kind }) => kind === "superseded");
    const transcripts = jobs.filter(({ kind }) => kind === "transcript");
    const sidecars = jobs.filter(({ kind }) => kind === "sidecar");
    const forks: Job[] = [];
    const importTranscript: Step = async (job, onSent) => {
      const outcome = await job.root.importTranscript(job.path, !forks.includes(job), onSent);
      tally(report, job.path, outcome);
      if (outcome.type !== "deferred" && outcome.type !== "skipped") return "done";
      (outcome.type === "deferred" ? forks : sidecars).push(job);
      return "requeued";
    };
    const importSidecar: Step = (job, onSent) => job.root.importSidecar(job.path, onSent).then(() => "done");
    const importSuperseded: Step = (job, onSent) =>
      job.root.importTranscript(job.path, false, onSent).then(() => "done");

    await this.#runEach(superseded, FILES_AT_ONCE, importSuperseded, report, signal);
    // The newest are the likeliest to be wanted soon. A fork's name sorts after that of the file that it continues.
    transcripts.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    await this.#runEach(transcripts, FILES_AT_ONCE, importTranscript, report, signal);
    forks.sort((a, b) => (basename(a.path) < basename(b.path) ? -1 : 1));
    await this.#runEach(forks, 1, importTranscript, report, signal);
    await this.#runEach(sidecars, FILES_AT_ONCE, importSidecar, report, signal);
  }

  async #runEach(jobs: Job[], atOnce: number, step: Step, report: ImportReport, signal?: AbortSignal): Promise<void> {
    let unreachable: { cause: unknown } | undefined;
    await pLimit(atOnce).map(jobs, async (job) => {
      if (unreachable || signal?.aborted) return;
      const meter = this.#status.meter(job.stats.size);
      try {
        if ((await this.#fileLock.acquire(job.path, () => step(job, meter.add))) === "done") meter.finish();
      } catch (error) {
        meter.finish();
        // One that has vanished since the listing is not a failure: the next listing marks it as gone.
        if (isMissing(error) && !existsSync(job.path)) return;
        report.failed.push({ file: job.path, error: (error as Error).message });
        await this.#status.send().catch((cause) => {
          unreachable = { cause };
        });
      }
    });
    if (unreachable) throw unreachable.cause;
    signal?.throwIfAborted();
  }
}

function tally(report: ImportReport, file: string, outcome: Outcome): void {
  if (outcome.type === "skipped") report.skipped.push({ file, reason: outcome.reason });
  else if (outcome.type !== "deferred") report[outcome.type]++;
  if (outcome.type === "deleted") report.unchanged++;
}
