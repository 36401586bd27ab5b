import type { ConversationSync, Snapshot } from "@rejoin/client";
import type { Cancel } from "@rejoin/protocol";
import { RowWatch, type Shown } from "../checks/row-watch.ts";
import { SMALL_BACKFILL_ROWS } from "../small-limits.ts";
import type { Reader } from "./reader.ts";
import type { World } from "./world.ts";

/** A person's chat page for one conversation, and the checks on what it shows. */
export class Chat {
  readonly reader: Reader;
  readonly sync: ConversationSync;
  readonly name: string;
  readonly #world: World;
  readonly #watches: Record<keyof Snapshot, RowWatch>;
  #unmount: Cancel | null = null;
  #jumps = 0;
  #wasJumping = false;
  #wasMending = false;
  #everBarred = false;
  #everRemoved = false;
  #last: Snapshot | undefined;

  constructor(world: World, reader: Reader, hasCopy: boolean) {
    const { client, wiretap, conversationId, device } = reader;
    this.#world = world;
    this.reader = reader;
    this.name = `${device}'s chat on ${conversationId}`;
    this.sync = client.conversation(conversationId);
    const watch = (of: keyof Snapshot): RowWatch => {
      const rows = new RowWatch(world, this.name, conversationId, of);
      if (hasCopy) rows.expectAnyHistory();
      return rows;
    };
    this.#watches = { messages: watch("messages"), turns: watch("turns"), conversation: watch("conversation") };
    wiretap.requests.add((call) => {
      if (call.panel || call.conversationId !== conversationId || call.kind === "other") return;
      if (this.sync.status.phase === "removed" || (call.kind === "conversation" && !this.mounted))
        world.scheduler.violate("no-unwanted-request", `${this.name} reads while it is removed or not mounted`);
    });
  }

  get mounted(): boolean {
    return this.#unmount !== null;
  }

  toggle(): void {
    const unmount = this.#unmount;
    // A new view starts afresh.
    if (!unmount) this.#everRemoved = false;
    this.#unmount = unmount ? null : this.reader.client.view(this.reader.conversationId);
    unmount?.();
  }

  async jump(messageId: string | null): Promise<void> {
    this.#jumps++;
    this.#wasJumping = true;
    await this.sync.reveal(messageId);
    this.#jumps--;
  }

  check(): void {
    const { scheduler, ledger } = this.#world;
    const { wiretap, conversationId, userId } = this.reader;
    const { snapshot, status } = this.sync;
    this.#everBarred ||= !ledger.mayRead({ userId, conversationId, generation: null });
    if (status.phase === "removed" && !this.#everBarred)
      scheduler.violate("ended-only-with-cause", `${this.name} is removed`);

    if (this.#everRemoved && status.phase !== "removed")
      scheduler.violate("removal-is-final", `${this.name} is ${status.phase}`);
    this.#everRemoved ||= status.phase === "removed";

    const stream = wiretap.streamOf(conversationId, false);
    const live = status.phase === "live";
    if (live && !stream) scheduler.violate("no-gap-when-live", `${this.name} is live with no subscription`);
    if (stream?.isMending && this.#wasMending && snapshot?.messages.rows !== this.#last?.messages.rows)
      scheduler.violate("mends-at-once", `${this.name} shows a part of what it missed`);
    this.#wasMending = stream?.isMending ?? false;
    const mayMove = this.#wasJumping || this.#farBehind();
    for (const [of, shown] of shownBy(snapshot)) {
      this.#watches[of].check(shown, {
        liveAt: live ? stream?.announced : undefined,
        appliedTo: stream?.acknowledged,
        hydratedIn: live ? stream?.freshIn : undefined,
        keepsRange: of === "messages" && !mayMove,
      });
    }
    this.#last = snapshot;
    this.#wasJumping = this.#jumps > 0;
  }

  get unsettled(): string | undefined {
    const { conversationId, userId } = this.reader;
    const { snapshot, status } = this.sync;
    if (!this.mounted || status.phase === "removed") return undefined;
    if (!this.#world.ledger.mayRead({ userId, conversationId, generation: null })) return `${this.name} is not removed`;
    if (status.phase !== "live") return `${this.name} is ${status.phase}`;
    return shownBy(snapshot)
      .map(([of, shown]) => this.#watches[of].differenceFromHead(shown))
      .find(Boolean);
  }

  /** Then a recovery may keep one end of what there is to read. */
  #farBehind(): boolean {
    const newest = this.#last?.messages.rows.at(-1)?.ordinal ?? 0;
    return (
      this.#world.ledger.history(this.reader.conversationId).lastOrdinal("messages") - newest > SMALL_BACKFILL_ROWS
    );
  }
}

function shownBy(snapshot: Snapshot | undefined): [keyof Snapshot, Shown | null][] {
  const windowOf = ({ rows, pages, hasOlder, hasNewer }: Snapshot["messages" | "turns"]): Shown => ({
    rows,
    from: hasOlder ? (pages[0]?.range.from ?? 1) : 1,
    to: hasNewer ? (pages.at(-1)?.range.to ?? 0) : Number.POSITIVE_INFINITY,
  });
  return [
    ["messages", snapshot ? windowOf(snapshot.messages) : null],
    ["turns", snapshot ? windowOf(snapshot.turns) : null],
    ["conversation", snapshot ? { rows: [snapshot.conversation], from: 1, to: 1 } : null],
  ];
}
