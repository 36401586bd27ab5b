import { IMPORTED_ID_PREFIX, type TurnPatch, type Usage } from "@rejoin/protocol";
import type { ReadOp } from "./read-op.ts";

type TrackedTurn = Required<TurnPatch>;

/** By number, so that a new revision's turns overwrite the last one's. */
export const turnIdOf = (number: number): string => `${IMPORTED_ID_PREFIX}${number}`;

/**
 * Divides a transcript into turns, and counts their tokens. No turn is ever `running`: a file cannot say whether its
 * agent is still alive. The last one is `completed` as far as it goes.
 */
export class TurnTracker {
  total: Usage = { inputTokens: 0, outputTokens: 0 };
  readonly #now: () => string;
  readonly #counted = new Map<string, { usage: Usage; turn: TrackedTurn }>();
  readonly #changed = new Set<TrackedTurn>();
  readonly #new = new Set<string>();
  #count = 0;
  #latest: TrackedTurn | null = null;
  #state: "open" | "ended" | "unused" = "ended";

  constructor(now: () => string) {
    this.#now = now;
  }

  /** Of the turn under way, if there is one. */
  get id(): string | null {
    return this.#state === "open" ? (this.#latest?.id ?? null) : null;
  }

  takeOps(): ReadOp[] {
    const ops = [...this.#changed].map(
      (turn): ReadOp => ({ type: "turn.put", turn: { ...turn }, isNew: this.#new.delete(turn.id) }),
    );
    this.#changed.clear();
    return ops;
  }

  begin(): TrackedTurn {
    if (this.#state !== "unused") this.#new.add(turnIdOf(++this.#count));
    const now = this.#now();
    const id = turnIdOf(this.#count);
    this.#latest = { id, status: "completed", startedAt: now, completedAt: now, usage: null, error: null };
    this.#state = "open";
    this.#changed.add(this.#latest);
    return this.#latest;
  }

  /** The latest turn was begun by mistake, so the next takes its place. */
  reuse(): void {
    this.#state = "unused";
  }

  /** The agent has done something, which begins a turn if none is under way. Gives the turn's id. */
  touch(): string {
    this.extend();
    return this.id ?? this.begin().id;
  }

  /** The turn under way has lasted until now. */
  extend(): void {
    const turn = this.#latest;
    if (!turn || this.#state !== "open" || this.#now() <= (turn.completedAt ?? "")) return;
    turn.completedAt = this.#now();
    this.#changed.add(turn);
  }

  end(status?: "cancelled" | "failed", error: string | null = null): void {
    if (!this.#latest || this.#state !== "open") return;
    if (status) this.#changed.add(Object.assign(this.#latest, { status, error }));
    this.#state = "ended";
  }

  /** Counts a response once, at its highest figure, however many records repeat it. An empty key is never repeated. */
  count(key: string, usage: Usage): void {
    const earlier = this.#counted.get(key);
    if (earlier ? usage.outputTokens <= earlier.usage.outputTokens : !usage.inputTokens && !usage.outputTokens) return;
    const turn = earlier?.turn ?? this.#latest ?? this.begin();
    const add = (sum: Usage | null): Usage => ({
      inputTokens: (sum?.inputTokens ?? 0) + usage.inputTokens - (earlier?.usage.inputTokens ?? 0),
      outputTokens: (sum?.outputTokens ?? 0) + usage.outputTokens - (earlier?.usage.outputTokens ?? 0),
    });
    turn.usage = add(turn.usage);
    this.total = add(this.total);
    this.#changed.add(turn);
    if (key) this.#counted.set(key, { usage, turn });
  }
}
