import { pause, type Root } from "@rejoin/protocol";
import { ChangeQueue } from "./change-queue.ts";
import { FolderWatcher } from "./folder-watcher.ts";
import { Importer, type ImporterOptions, type ImportReport, type Target } from "./importer.ts";

/** Listing everything finds what no event told of, as on a network drive, and tries again what failed. */
const RESCAN_MS = 60_000;
/** How soon a new root is noticed, and a server that was out of reach is tried again. */
export const RECHECK_MS = 2000;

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
    // After any error it starts over, from what the server says that it holds.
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
  const importer = new Importer(options, { isWatching: true });
  const run = async (targets: Target[], isFirst = false): Promise<void> => {
    const report = await importer.import(targets, signal);
    if (targets === everything) await importer.reportChecked(targets.map(({ path }) => path));
    onReport?.(report, isFirst);
  };
  const changes = new ChangeQueue(clock, signal, (target) => run([target]).catch((error) => broken.abort(error)));

  const watched = (await importer.open(roots)).map((root) => {
    const watcher: FolderWatcher = new FolderWatcher(
      root.root.dir,
      (path) => changes.add({ ...target, path }),
      onError,
    );
    const target: Target = { root, path: root.root.dir, onFolder: (path, stats) => watcher.add(path, stats) };
    return { watcher, target };
  });
  const everything = watched.map(({ target }) => target);
  try {
    await run(everything, true);
    for (let listedAt = clock.now(); !signal.aborted; await pause(clock, RECHECK_MS, signal)) {
      for (const { watcher } of watched) watcher.checkRoot();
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
