import { IMPORTED_ID_PREFIX, type TurnPatch, type Usage } from "@rejoin/protocol";
import type { ReaderMemory } from "./memory.ts";
import type { ReadOp } from "./read-op.ts";
import type { SeenIds } from "./seen-ids.ts";

/** A response's lines are close together, so only the latest can still have their figures raised. */
const REMEMBERED_RESPONSES = 200;

type TrackedTurn = Required<TurnPatch> & Pick<ReadOp, "agentTurnId">;

interface State {
  total: Usage;
  count: number;
  latest: TrackedTurn | null;
  phase: "open" | "ended" | "unused";
  responses: Map<string, { usage: Usage; turn: TrackedTurn }>;
  agentTurnId?: string;
}

/** By number, so that a new revision's turns overwrite the last one's. */
const turnIdOf = (number: number): string => `${IMPORTED_ID_PREFIX}${number}`;

/**
 * Divides a transcript into turns, and counts their tokens. No turn is ever `running`: a file cannot say whether its
 * agent is still alive. The last one is `completed` as far as it goes.
 */
export class TurnTracker {
  readonly #now: () => string;
  readonly #onEnd: () => void;
  readonly #state: State;
  readonly #counted: SeenIds;
  readonly #changed = new Set<TrackedTurn>();
  readonly #new = new Set<string>();

  constructor(memory: ReaderMemory, now: () => string, onEnd: () => void) {
    const total = { inputTokens: 0, outputTokens: 0 };
    this.#state = memory.keep<State>("turns", { total, count: 0, latest: null, phase: "ended", responses: new Map() });
    this.#counted = memory.seen("counted responses");
    this.#now = now;
    this.#onEnd = onEnd;
  }

  get total(): Usage {
    return this.#state.total;
  }

  /** Of the turn under way, if there is one. */
  get id(): string | null {
    return this.#state.phase === "open" ? (this.#state.latest?.id ?? null) : null;
  }

  get agentTurnId(): string | undefined {
    return this.#state.agentTurnId;
  }

  /** What follows is part of the turn that the agent knows by this id. Empty if that is not known. */
  name(agentTurnId: string): void {
    this.#state.agentTurnId = agentTurnId || undefined;
  }

  takeOps(): ReadOp[] {
    const ops = [...this.#changed].map(
      ({ agentTurnId, ...turn }): ReadOp => ({ type: "turn.put", turn, isNew: this.#new.delete(turn.id), agentTurnId }),
    );
    this.#changed.clear();
    return ops;
  }

  begin(): TrackedTurn {
    this.end();
    if (this.#state.phase !== "unused") this.#new.add(turnIdOf(++this.#state.count));
    const now = this.#now();
    const { count, agentTurnId } = this.#state;
    const id = turnIdOf(count);
    this.#state.latest = {
      id,
      status: "completed",
      startedAt: now,
      completedAt: now,
      usage: null,
      error: null,
      agentTurnId,
    };
    this.#state.phase = "open";
    this.#changed.add(this.#state.latest);
    return this.#state.latest;
  }

  /** The latest turn was begun by mistake, so the next takes its place. */
  reuse(): void {
    this.#state.phase = "unused";
  }

  /** The agent has done something, which begins a turn if none is under way. Gives the turn's id. */
  touch(): string {
    this.extend();
    return this.id ?? this.begin().id;
  }

  /** The turn under way has lasted until now. */
  extend(): void {
    const turn = this.#state.latest;
    if (!turn || this.#state.phase !== "open" || this.#now() <= (turn.completedAt ?? "")) return;
    turn.completedAt = this.#now();
    this.#changed.add(turn);
  }

  end(status?: "cancelled" | "failed", error: string | null = null): void {
    if (!this.#state.latest || this.#state.phase !== "open") return;
    if (status) this.#changed.add(Object.assign(this.#state.latest, { status, error }));
    this.#state.phase = "ended";
    this.#onEnd();
  }

  /** Counts a response once, at its highest figure, however many records repeat it. An empty key is never repeated. */
  count(key: string, usage: Usage): void {
    const { responses } = this.#state;
    const earlier = responses.get(key);
    if (!earlier && this.#counted.has(key)) return;
    if (earlier ? usage.outputTokens <= earlier.usage.outputTokens : !usage.inputTokens && !usage.outputTokens) return;
    const turn = earlier?.turn ?? this.#state.latest ?? this.begin();
    const add = (sum: Usage | null): Usage => {
      const raised = (field: keyof Usage): number =>
        (sum?.[field] ?? 0) + (usage[field] ?? 0) - (earlier?.usage[field] ?? 0);
      const cachedTokens = raised("cachedTokens");
      return {
        inputTokens: raised("inputTokens"),
        outputTokens: raised("outputTokens"),
        ...(cachedTokens > 0 && { cachedTokens }),
      };
    };
    turn.usage = add(turn.usage);
    this.#state.total = add(this.#state.total);
    this.#changed.add(turn);
    if (!key) return;
    this.#counted.add(key);
    responses.set(key, { usage, turn });
    if (responses.size > REMEMBERED_RESPONSES) responses.delete(responses.keys().next().value as string);
  }
}
