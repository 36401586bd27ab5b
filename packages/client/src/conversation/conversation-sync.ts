import { type Cancel, DEFAULT_PAGE_ROWS, Listeners, pause, type RejoinError } from "@rejoin/protocol";
import type { Api } from "../api.ts";
import { Barrier, type Held, type Merge, type Phase } from "../barrier.ts";
import type { Connection } from "../connection.ts";
import type { Platform } from "../platform.ts";
import { currentAt, furthestRead } from "../row-window.ts";
import { backoffMs, MAX_RETRIES, type Requester } from "../timing.ts";
import { readCopy } from "./copy.ts";
import { Paging } from "./paging.ts";
import { MAX_BACKFILL_ROWS, Reads } from "./reads.ts";
import { type Receipt, receiptFor } from "./receipt.ts";
import { applyToSnapshot, type Snapshot } from "./snapshot.ts";

/** A device's storage can hang, and the copy is only there to save time. */
const COPY_PATIENCE_MS = 500;

/** Where snapshots are kept. A `Map` will do. */
export interface SnapshotCache {
  get(conversationId: string): Snapshot | undefined;
  set(conversationId: string, snapshot: Snapshot): void;
  delete(conversationId: string): void;
}

export interface SyncContext {
  api: Api;
  connection: Connection;
  platform: Platform;
  snapshots: SnapshotCache;
  removed: Listeners<string>;
  brief: boolean | undefined;
  loadCopy: ((conversationId: string) => Promise<unknown>) | undefined;
}

export interface SyncStatus {
  phase: Phase;
  error: RejoinError | null;
  /** The state of reading an older page, a newer page, or the page that a jump leads to. */
  paging: "idle" | "loading" | "failed";
  /** What the last recovery caught up. Each recovery makes a new object. */
  receipt: Receipt | null;
}

/** The chat's view of one conversation: its snapshot behind a barrier, and paging through it. */
export class ConversationSync {
  readonly changed = new Listeners();
  /** Set while a reader has scrolled away from the end. If too much has come to read it all, a recovery then keeps their rows. */
  keepPlace = false;
  readonly #id: string;
  readonly #context: SyncContext;
  readonly #paging = new Paging(() => this.#publish());
  #barrier: Barrier<Snapshot>;
  #status: SyncStatus = { phase: "catching-up", error: null, paging: "idle", receipt: null };
  #views = 0;
  #wasLive = false;
  /** What the reader last saw as live, kept until there is a receipt to make from it. */
  #leftAt: Snapshot | undefined;
  #copy: Snapshot | undefined;
  #loadingCopy: Promise<unknown> | undefined;

  constructor(conversationId: string, context: SyncContext) {
    this.#id = conversationId;
    this.#context = context;
    this.#barrier = this.#newBarrier();
  }

  get status(): SyncStatus {
    return this.#status;
  }

  get snapshot(): Snapshot | undefined {
    return this.#context.snapshots.get(this.#id);
  }

  /** The snapshot came from this device, and the server has yet to confirm it. */
  get isShowingCopy(): boolean {
    return this.#copy !== undefined && this.#copy === this.snapshot;
  }

  /** Where the snapshot stands, for `copyOf`. */
  get position(): Held | null {
    return this.#barrier.held;
  }

  get mounted(): boolean {
    return this.#views > 0;
  }

  mount(): Cancel {
    // Removal is final only for the views that saw it, since the conversation may be shared again.
    if (!this.mounted && this.#barrier.state === "removed") this.#barrier = this.#newBarrier();
    if (this.#views++ === 0 && !this.snapshot) this.#loadCopy();
    this.#barrier.start();
    return () => {
      if (--this.#views > 0) return;
      this.#status = { ...this.#status, receipt: null };
      // The next view will open at the newest message, and these rows do not reach it.
      if (this.snapshot?.messages.hasNewer) this.release();
    };
  }

  /** Shows what `copyOf` gave on an earlier visit, if nothing has been read yet. It is stale until a recovery confirms it. */
  showCopy(stored: unknown): boolean {
    const copy = readCopy(stored);
    if (copy?.snapshot.conversation.id !== this.#id || this.snapshot || this.#barrier.state === "removed") return false;
    this.#copy = copy.snapshot;
    this.#barrier.held = copy.position;
    this.#context.snapshots.set(this.#id, copy.snapshot);
    this.#publish();
    return true;
  }

  /** Tries again after a failed recovery. After a failed page, it lets the view ask for that page again. */
  retry(): void {
    this.#paging.dismissFailure();
    this.#barrier.start();
  }

  /** Loads one more page, if the conversation is live. Calls made meanwhile share that page. */
  async loadOlder(): Promise<void> {
    if (this.snapshot?.messages.hasOlder) await this.#page((reads, loaded) => reads.older(loaded));
  }

  async loadNewer(): Promise<void> {
    if (this.snapshot?.messages.hasNewer) await this.#page((reads, loaded) => reads.newer(loaded));
  }

  /** Loads a message however old, or with null the newest, and says whether it is now in the snapshot. */
  async reveal(messageId: string | null): Promise<boolean> {
    const isLoaded = (): boolean => {
      const messages = this.snapshot?.messages;
      return Boolean(messages && (messageId ? messages.rows.some(({ id }) => id === messageId) : !messages.hasNewer));
    };
    const offline = (): boolean => this.#barrier.phase === "offline";
    // Twice, since after a sleep a recovery is likely to overtake the first read.
    for (let attempt = 0; attempt < 2 && !isLoaded(); attempt++) {
      while (this.#barrier.cycling && !offline()) await this.#barrier.changed.next();
      while (this.#paging.ended) await this.#paging.ended;
      if (!isLoaded()) await this.#page((reads, loaded) => reads.jump(messageId, loaded));
      if (!this.#barrier.cycling) break;
    }
    return isLoaded();
  }

  /** Drops the subscription and the snapshot. */
  release(): void {
    this.#barrier.stop();
    this.#barrier.held = null;
    this.#leftAt = this.#copy = undefined;
    this.#context.snapshots.delete(this.#id);
  }

  #loadCopy(): void {
    const { loadCopy, platform } = this.#context;
    if (!loadCopy) return;
    const loaded = new AbortController();
    this.#loadingCopy = pause(platform.clock, COPY_PATIENCE_MS, loaded.signal);
    loadCopy(this.#id)
      .then((stored) => this.mounted && this.showCopy(stored))
      .catch(() => {})
      .finally(() => loaded.abort());
  }

  /** Nobody has a place to keep in a copy, so if it is far behind, the newest page is the quicker way. */
  get #backfillRows(): number {
    return this.isShowingCopy && !this.keepPlace ? 2 * DEFAULT_PAGE_ROWS : MAX_BACKFILL_ROWS;
  }

  #reads(request: Requester): Reads {
    return new Reads(this.#context.api, this.#id, request, this.#context.brief);
  }

  #newBarrier(): Barrier<Snapshot> {
    const conversationId = this.#id;
    const { brief, connection, platform, snapshots } = this.#context;
    const barrier = new Barrier<Snapshot>(
      {
        wanted: () => this.mounted,
        get: () => this.snapshot,
        set: (snapshot) => snapshots.set(conversationId, snapshot),
        subscribeRequest: async () => {
          await this.#loadingCopy;
          const newest = this.snapshot?.messages.rows.at(-1)?.ordinal ?? 0;
          return { conversationId, brief, maxOrdinal: this.snapshot && newest + this.#backfillRows };
        },
        read: (request) => this.#reads(request).snapshot(this.snapshot, this.keepPlace, this.#backfillRows),
        markCurrent: ({ conversation, messages, turns }, asOf) => ({
          conversation,
          messages: currentAt(messages, asOf),
          turns: currentAt(turns, asOf),
        }),
        apply: applyToSnapshot,
        furthestRead: ({ conversation, messages, turns }) =>
          Math.max(conversation.head, furthestRead([messages, turns])),
        nextTry: ({ retryable }, failures) =>
          retryable && failures <= MAX_RETRIES ? { afterMs: backoffMs(failures, platform.random) } : null,
      },
      connection,
      platform,
    );
    barrier.changed.add(() => {
      if (barrier.state !== "live") this.#paging.dismissFailure();
      this.#publish();
    });
    return barrier;
  }

  async #page(read: (reads: Reads, loaded: Snapshot) => Promise<Merge<Snapshot>>): Promise<void> {
    const loaded = this.snapshot;
    if (loaded)
      this.#paging.start((failures) => this.#barrier.extend((request) => read(this.#reads(request), loaded), failures));
    await this.#paging.ended;
  }

  #publish(): void {
    const { state, phase, error } = this.#barrier;
    // A copy that is confirmed at once is only how the conversation opens, and calls for no receipt.
    const isStranded = this.isShowingCopy && (phase === "offline" || phase === "failed");
    if (isStranded || (this.#wasLive && state !== "live")) this.#leftAt ??= this.snapshot;
    this.#wasLive = state === "live";

    let { receipt } = this.#status;
    if (phase === "removed" && this.#status.phase !== "removed") {
      receipt = null;
      this.release();
      this.#context.removed.emit(this.#id);
    }
    if (phase === "live" && this.#leftAt && this.snapshot) {
      if (this.mounted) receipt = receiptFor(this.#leftAt, this.snapshot);
      this.#leftAt = undefined;
    }
    const paging = this.#paging.state;
    const last = this.#status;
    if (phase === last.phase && error === last.error && paging === last.paging && receipt === last.receipt) return;
    this.#status = { phase, error, paging, receipt };
    this.changed.emit();
  }
}
