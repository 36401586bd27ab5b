import type { FolderWatch } from "@rejoin/agents";
import type { checkpointHostCalls, Handlers, ServerLink, TurnRequest } from "@rejoin/link";
import { type Cancel, type ChangeList, type Listeners, RejoinError, repeat, totalsOf } from "@rejoin/protocol";
import pLimit from "p-limit";
import { Activity } from "./activity.ts";
import { listChanges, readDiff } from "./changes.ts";
import { Pruning } from "./pruning.ts";
import { FileRestores } from "./restores.ts";
import { Shelf, type ShelfOptions } from "./shelf.ts";
import { closeSpan, TurnWatch, type WatchParts } from "./turn-watch.ts";

const PRUNE_MS = 60 * 60_000;
const NO_SECOND_CHECKPOINT = "This turn's changes are not known. No checkpoint could be taken after it.";

interface CheckpointsOptions extends ShelfOptions {
  server: Pick<ServerLink, "call">;
}

/**
 * Wires together a host's checkpoints, and answers the server's calls about them. This folder uses four words:
 *
 * - A checkpoint is a folder's files at one moment.
 * - A shadow is the git directory, in the data folder, that holds one folder's checkpoints.
 * - A span is one turn or one restore, with the checkpoints from before and after it.
 * - The shelf is all of this host's shadows and spans.
 */
export class Checkpoints {
  /** A restore has ended, however that went. */
  readonly restored: Listeners;
  readonly #parts: WatchParts;
  readonly #restores: FileRestores;
  readonly #pruning: Pruning;
  readonly #oneAtATime = pLimit(1);
  readonly #recovered: Promise<unknown>;
  readonly #stopPruning: Cancel;

  constructor(options: CheckpointsOptions) {
    const [shelf, activity] = [new Shelf(options), new Activity()];
    this.#parts = { shelf, activity, slowFailures: new Map(), onError: options.onError };
    this.#restores = new FileRestores(shelf, activity);
    this.#pruning = new Pruning(shelf, activity, options.server);
    this.restored = this.#restores.changed;
    // The last host died during these turns. Anyone may have changed their folders since, so they count as mixed.
    const cutOff = shelf.spans.all.filter(({ isOpen }) => isOpen);
    this.#recovered = this.#oneAtATime(() =>
      Promise.allSettled(cutOff.map((span) => closeSpan(shelf, span, () => true))),
    );
    this.#stopPruning = repeat(options.clock, PRUNE_MS, () => this.prune());
  }

  get isRestoring(): boolean {
    return this.#parts.activity.isRestoring;
  }

  get handlers(): Handlers<typeof checkpointHostCalls> {
    const { shelf } = this.#parts;
    return {
      listChanges: ({ checkpointId }) => this.#listChanges(checkpointId),
      async readDiff({ firstId, lastId, ...file }) {
        const first = shelf.spans.get({ kind: "turn", id: firstId });
        const { folder, before, after } = shelf.spans.get({ kind: "turn", id: lastId });
        if (!after) throw new RejoinError("conflict", NO_SECOND_CHECKPOINT, { reason: "no_checkpoint" });
        // A session can move to another folder, whose checkpoints are kept apart.
        const start = first.folder === folder ? first.before : before;
        return readDiff(shelf.shadowOf(folder), [start, after], file).catch(unreadable);
      },
      previewRestore: (target) => this.#restores.preview(target),
      restoreFiles: (request) => this.#restores.restore(request),
      findLatestRestore: ({ conversationId }) => this.#restores.findLatest(conversationId),
    };
  }

  watch(turn: Pick<TurnRequest, "conversationId" | "isUnprompted">): FolderWatch {
    return new TurnWatch(turn, this.#parts);
  }

  /** It never fails. */
  prune(): Promise<void> {
    return this.#oneAtATime(() => this.#pruning.run()).catch(this.#parts.onError);
  }

  async close(): Promise<void> {
    this.#stopPruning();
    await Promise.all([this.#restores.idle(), this.#oneAtATime(() => {})]);
  }

  async #listChanges(id: string): Promise<ChangeList> {
    const { shelf, activity } = this.#parts;
    await Promise.all([this.#recovered, activity.findTurn(id)?.ended]);
    const { folder, before, after, isMixed = false } = shelf.spans.get({ kind: "turn", id });
    if (!after) return { files: [], totals: totalsOf([]), missing: NO_SECOND_CHECKPOINT, isMixed };
    return {
      ...(await listChanges(shelf.shadowOf(folder), [before, after]).catch(unreadable)),
      missing: null,
      isMixed,
    };
  }
}

function unreadable(cause: Error): never {
  throw new RejoinError("conflict", `The checkpoint cannot be read. ${cause.message}`, { cause });
}
