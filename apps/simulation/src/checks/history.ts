import type { Op } from "@rejoin/protocol";

export type RowKind = "messages" | "turns" | "conversation";
export type Intent = { ops: Op[] } | { title: string } | { shared: boolean };

/** One row as one change left it. */
export interface Version {
  of: RowKind;
  id: string;
  ordinal: number;
  seq: number;
  deleted: boolean;
  /** For the conversation, whether it is shared. */
  status: string;
  /** For a turn, its count of tokens; for the conversation, its title. */
  text: string;
  role?: string;
  kind?: string;
}

/** Every version of every row of one conversation, worked out from the writes alone, with none of the store's code. */
export class History {
  readonly #id: string;
  /** The one at index N was made by change N. */
  readonly #changes: Version[] = [];
  readonly #rows: Record<RowKind, Map<string, Version[]>> = {
    messages: new Map(),
    turns: new Map(),
    conversation: new Map(),
  };

  constructor(id: string, changes?: Version[]) {
    this.#id = id;
    const created: Version = {
      of: "conversation",
      id,
      ordinal: 1,
      seq: 0,
      deleted: false,
      status: "private",
      text: "",
    };
    for (const version of changes ?? [created]) this.#record(version);
  }

  get head(): number {
    return this.#changes.length - 1;
  }

  copy(upTo = this.head): History {
    return new History(this.#id, this.#changes.slice(0, upTo + 1));
  }

  apply(intent: Intent): void {
    if ("title" in intent) this.#change("conversation", this.#id, { text: intent.title });
    else if ("shared" in intent)
      this.#change("conversation", this.#id, { status: intent.shared ? "shared" : "private" });
    else for (const op of intent.ops) this.#applyOp(op);
  }

  /** Oldest first. */
  versionsOf(of: RowKind, id: string): Version[] {
    return this.#rows[of].get(id) ?? [];
  }

  /** Each row as it stood at a position, deleted ones included, in order. */
  at(of: RowKind, position: number): Version[] {
    return [...this.#rows[of].values()].flatMap((versions) => versions.findLast(({ seq }) => seq <= position) ?? []);
  }

  current(of: RowKind): Version[] {
    return this.at(of, this.head).filter(({ deleted }) => !deleted);
  }

  lastOrdinal(of: RowKind): number {
    return this.#rows[of].size;
  }

  /** Whether the guest could read it at any position from this one on. */
  sharedSince(position: number): boolean {
    const versions = this.versionsOf("conversation", this.#id);
    return versions
      .slice(versions.findLastIndex(({ seq }) => seq <= position))
      .some(({ status }) => status === "shared");
  }

  #applyOp(op: Op): void {
    if (op.type === "message.put") {
      const { id, text, status, role, kind } = op.message;
      this.#change("messages", id, JSON.parse(JSON.stringify({ text, status, role, kind })));
    } else if (op.type === "message.append") {
      this.#change("messages", op.id, { text: `${this.versionsOf("messages", op.id).at(-1)?.text}${op.text}` });
    } else if (op.type === "message.delete") this.#change("messages", op.id, { deleted: true });
    else this.#change("turns", op.turn.id, { status: op.turn.status, text: `${op.turn.usage?.outputTokens}` });
  }

  #change(of: RowKind, id: string, fields: Partial<Version>): void {
    const created = { of, id, ordinal: this.lastOrdinal(of) + 1, deleted: false, status: "", text: "" };
    this.#record({ ...(this.versionsOf(of, id).at(-1) ?? created), ...fields, seq: this.head + 1 });
  }

  #record(version: Version): void {
    this.#changes.push(version);
    this.#rows[version.of].set(version.id, [...this.versionsOf(version.of, version.id), version]);
  }
}
