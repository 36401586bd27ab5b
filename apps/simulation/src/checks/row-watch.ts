import type { Conversation, Message, Turn } from "@rejoin/protocol";
import { GUEST_ID } from "../world/fixtures.ts";
import type { World } from "../world/world.ts";
import type { History, RowKind, Version } from "./history.ts";
import type { Invariant } from "./invariants.ts";

/** Some rows, which claim to be all that there are between two ordinals. */
export interface Shown {
  rows: readonly (Message | Turn | Conversation)[];
  from: number;
  to: number;
}

export interface Claims {
  /** It says that it is live, and this is the furthest position that it has been told of. */
  liveAt?: number;
  /** It has told the gateway that it has applied this much. */
  appliedTo?: number;
  /** The era in which the hydration that it now rests on began. */
  hydratedIn?: number;
  /** It has no cause to let go of any row that still exists. */
  keepsRange: boolean;
}

type Row = Pick<Version, "id" | "ordinal" | "seq" | "status" | "text">;

/** Checks one list of rows against the ledger, and against what the same list showed before. */
export class RowWatch {
  readonly #world: World;
  readonly #name: string;
  readonly #conversationId: string;
  readonly #of: RowKind;
  readonly #admits: (row: Version) => boolean;
  /** For each row, the newest version that it has shown. */
  readonly #furthest = new Map<string, number>();
  readonly #seenDeleted = new Set<string>();
  #held = new Map<string, Row>();
  #checked: unknown[] = [];
  #era: number;

  constructor(world: World, name: string, conversationId: string, of: RowKind, admits = (_: Version): boolean => true) {
    this.#world = world;
    this.#name = name;
    this.#conversationId = conversationId;
    this.#of = of;
    this.#admits = admits;
    this.#era = world.ledger.era;
  }

  check(shown: Shown | null, { liveAt, appliedTo, hydratedIn, keepsRange }: Claims): void {
    if (!shown) {
      this.#held = new Map();
      return;
    }
    // Rows are replaced and never altered, so the same ones under the same claims need no second look.
    const state = [this.#of === "conversation" ? shown.rows[0] : shown.rows, shown.from, shown.to, liveAt, appliedTo];
    if (state.every((part, index) => part === this.#checked[index])) return;
    this.#checked = state;

    const rows = this.#read(shown);
    this.#checkWritten(rows);
    // Nobody can know of a restore at once. Until a view has hydrated after one, it may show either history.
    const { era } = this.#world.ledger;
    if (this.#era !== era) {
      if (hydratedIn !== era) return;
      this.#era = era;
      this.#furthest.clear();
      this.#seenDeleted.clear();
      this.#held.clear();
    }
    const held = new Map(rows.map((row) => [row.id, row]));
    this.#checkProgress(held, shown, keepsRange);
    this.#held = held;
    if (liveAt !== undefined) this.#violate("no-gap-when-live", this.#findGap(held, shown, liveAt, false));
    if (appliedTo !== undefined)
      this.#violate("acknowledges-only-applied", this.#findGap(held, shown, appliedTo, true));
  }

  /** For a view that begins with a copy, which may be from before a restore. */
  expectAnyHistory(): void {
    this.#era = -1;
  }

  differenceFromHead(shown: Shown | null): string | undefined {
    if (!shown) return `${this.#name} has nothing`;
    const describe = (rows: Row[]): string[] =>
      rows.map(({ id, seq, status, text }) => `${id}@${seq} ${status} ${JSON.stringify(text)}`);
    const expected = describe(this.#history.current(this.#of).filter((row) => this.#belongs(row, shown)));
    const actual = describe(this.#read(shown));
    const place = [...expected, undefined].findIndex((row, index) => row !== actual[index]);
    return place < 0
      ? undefined
      : `${this.#name} has ${actual[place] ?? "nothing"} for ${expected[place] ?? "nothing"}`;
  }

  get #history(): History {
    return this.#world.ledger.history(this.#conversationId);
  }

  #read({ rows }: Shown): Row[] {
    return rows.map((row): Row => {
      if ("text" in row) return row;
      if ("usage" in row) return { ...row, text: `${row.usage?.outputTokens}` };
      // A conversation names the head at which it was read, and not its own last change.
      const fields = {
        id: row.id,
        ordinal: 1,
        text: row.title,
        status: GUEST_ID in row.members ? "shared" : "private",
      };
      const written = this.#world.ledger.everWritten(row.id, "conversation", row.id);
      const version = written.findLast(
        ({ seq, text, status }) => seq <= row.head && text === fields.text && status === fields.status,
      );
      return { ...fields, seq: version?.seq ?? row.head };
    });
  }

  #checkWritten(rows: Row[]): void {
    for (const [index, { id, ordinal, seq, status, text }] of rows.entries()) {
      const version = this.#world.ledger
        .everWritten(this.#conversationId, this.#of, id)
        .find(
          (one) =>
            !one.deleted && one.seq === seq && one.ordinal === ordinal && one.status === status && one.text === text,
        );
      if (!version) this.#violate("only-what-was-written", `shows ${id}@${seq} as ${status} ${JSON.stringify(text)}`);
      else if (!this.#admits(version)) this.#violate("safe-view", `shows ${id}, which is outside its filter`);
      if (ordinal <= (rows[index - 1]?.ordinal ?? 0))
        this.#violate("rows-in-order", `shows ${id} twice or out of place`);
    }
  }

  #checkProgress(held: Map<string, Row>, shown: Shown, keepsRange: boolean): void {
    for (const { id, seq } of held.values()) {
      const furthest = this.#furthest.get(id) ?? 0;
      if (seq < furthest) this.#violate("never-backwards", `takes ${id} from ${furthest} back to ${seq}`);
      if (this.#seenDeleted.has(id)) this.#violate("never-revived", `shows ${id} again`);
      this.#furthest.set(id, seq);
    }
    for (const { id, ordinal } of this.#held.values()) {
      if (held.has(id) || !(keepsRange || (ordinal >= shown.from && ordinal <= shown.to))) continue;
      if (this.#history.versionsOf(this.#of, id).at(-1)?.deleted) this.#seenDeleted.add(id);
      else this.#violate("rows-kept", `drops ${id}`);
    }
  }

  /** A row that is older than it was at a position. A replay may pass over one that a later change supersedes. */
  #findGap(held: Map<string, Row>, shown: Shown, position: number, maySkipSuperseded: boolean): string | undefined {
    const history = this.#history;
    const missed = history.at(this.#of, position).find((due) => {
      if (!this.#belongs(due, shown)) return false;
      const row = held.get(due.id);
      const latest = history.versionsOf(this.#of, due.id).at(-1) ?? due;
      if (maySkipSuperseded && latest !== due) return false;
      return row ? row.seq < due.seq : !latest.deleted;
    });
    return missed && `is at ${position} without ${missed.id}@${missed.seq}`;
  }

  #belongs(row: Version, { from, to }: Shown): boolean {
    return row.ordinal >= from && row.ordinal <= to && this.#admits(row);
  }

  #violate(invariant: Invariant, what: string | undefined): void {
    if (what) this.#world.scheduler.violate(invariant, `${this.#name} ${what}`);
  }
}
