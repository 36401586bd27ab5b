import { existsSync } from "node:fs";
import { type Clock, pause, type Root } from "@rejoin/protocol";
import pLimit from "p-limit";
import { FolderWatcher } from "./folder-watcher.ts";
import type { ImportedRoot } from "./imported-root.ts";
import { Importer, type ImporterOptions, type ImportReport, type Target } from "./importer.ts";

/** Listing everything finds what no event told of, as on a network drive, and tries again what failed. */
const RESCAN_MS = 60_000;
/** How soon a root that did not exist is noticed, and a vault that was out of reach is tried again. */
const RECHECK_MS = 2000;
/** Between two reads of one file, so that a burst of writes is sent as one. */
const BREATHER_MS = 25;
const PATHS_AT_ONCE = 8;

export interface FollowOptions extends ImporterOptions {
  signal: AbortSignal;
  /** `isFirst` marks the listing of everything with which it starts, and starts again after an error. */
  onReport?(report: ImportReport, isFirst: boolean): void;
  onError(error: unknown): void;
}

/** Imports the roots, and then each change to them, until the signal aborts. */
export async function follow(roots: Root[], options: FollowOptions): Promise<void> {
  const { signal, clock, onError } = options;
  let lastError = "";
  while (!signal.aborted) {
    const broken = new AbortController();
    const onReport: FollowOptions["onReport"] = (report, isFirst) => {
      lastError = "";
      options.onReport?.(report, isFirst);
    };
    // After any error it starts over, from what the vault says that it holds.
    await watchUntilBroken(roots, { ...options, onReport }, broken).catch((error) => broken.abort(error));
    if (signal.aborted) return;
    if (String(broken.signal.reason) !== lastError) onError(broken.signal.reason);
    lastError = String(broken.signal.reason);
    await pause(clock, RECHECK_MS, signal);
  }
}

async function watchUntilBroken(roots: Root[], options: FollowOptions, broken: AbortController): Promise<void> {
  const { clock, onReport, onError } = options;
  const signal = AbortSignal.any([options.signal, broken.signal]);
  const importer = new Importer(options);
  const run = async (targets: Target[], isFirst = false): Promise<void> => {
    const report = await importer.import(targets, signal);
    onReport?.(report, isFirst);
  };
  const changes = new ChangeQueue(clock, signal, (target) => run([target]).catch((error) => broken.abort(error)));

  const watched = (await importer.open(roots)).map((root: ImportedRoot) => {
    const watcher: FolderWatcher = new FolderWatcher((path) => changes.add({ ...target, path }), onError);
    const target: Target = { root, path: root.root.dir, onFolder: (path, stats) => watcher.add(path, stats) };
    return { watcher, target, existed: existsSync(target.path) };
  });
  const everything = watched.map(({ target }) => target);
  try {
    await run(everything, true);
    for (let listedAt = clock.now(); !signal.aborted; await pause(clock, RECHECK_MS, signal)) {
      for (const one of watched) {
        if (one.existed !== existsSync(one.target.path)) changes.add(one.target);
        one.existed = existsSync(one.target.path);
      }
      if (Math.abs(clock.now() - listedAt) < RESCAN_MS) continue;
      await run(everything);
      listedAt = clock.now();
    }
  } catch (error) {
    broken.abort(error);
  } finally {
    for (const { watcher } of watched) watcher.close();
    await changes.idle();
  }
}

/** Imports each changed path at once, and once more if it changed again meanwhile. */
class ChangeQueue {
  readonly #working = new Map<string, { outdated: boolean; done?: Promise<void> }>();
  readonly #limit = pLimit(PATHS_AT_ONCE);
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #import: (target: Target) => Promise<void>;

  constructor(clock: Clock, signal: AbortSignal, importTarget: (target: Target) => Promise<void>) {
    this.#clock = clock;
    this.#signal = signal;
    this.#import = importTarget;
  }

  add(target: Target): void {
    const key = `${target.root.root.agent} ${target.path}`;
    const work = this.#working.get(key) ?? { outdated: true };
    work.outdated = true;
    this.#working.set(key, work);
    work.done ??= this.#drain(key, target, work);
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#working.values()].map(({ done }) => done));
  }

  async #drain(key: string, target: Target, work: { outdated: boolean }): Promise<void> {
    while (work.outdated && !this.#signal.aborted) {
      await this.#limit(() => {
        work.outdated = false;
        return this.#import(target);
      });
      // With a signal of its own: thousands can be waiting, and each would add a listener to the shared one.
      if (work.outdated) await pause(this.#clock, BREATHER_MS, AbortSignal.any([this.#signal]));
    }
    this.#working.delete(key);
  }
}
