import type { AgentEvent, FolderWatch } from "@rejoin/agents";
import type { ChangeDetails, TurnRequest } from "@rejoin/link";
import { newId, type TurnChanges } from "@rejoin/protocol";
import type { Activity, WorkingTurn } from "./activity.ts";
import { listChanges } from "./changes.ts";
import { realPathOf, type Shelf } from "./shelf.ts";
import type { Span } from "./spans.ts";
import type { Taker } from "./taker.ts";
import { type BeginningTurn, findUntoldPaths } from "./untold.ts";

/** So that a folder which is too slow to read does not hold up every turn. */
const REST_MS = 10 * 60_000;

export interface WatchParts {
  shelf: Shelf;
  activity: Activity;
  /** By folder, a checkpoint that failed slowly. */
  slowFailures: Map<string, { at: number; error: unknown }>;
  onError(error: unknown): void;
}

/** One turn's two checkpoints. */
export class TurnWatch implements FolderWatch {
  untoldPaths: string[] = [];
  readonly #id = newId();
  readonly #request: Pick<TurnRequest, "conversationId" | "isUnprompted">;
  readonly #parts: WatchParts;
  readonly #taker: Taker;
  #begun: { turn: WorkingTurn; leave(): void; span?: Span } | undefined;

  constructor(request: Pick<TurnRequest, "conversationId" | "isUnprompted">, parts: WatchParts) {
    this.#request = request;
    this.#parts = parts;
    this.#taker = parts.shelf.newTaker();
  }

  async begin(given: string, stopped: AbortSignal, earlierIds: string[] = []): Promise<AgentEvent[]> {
    const { shelf, activity } = this.#parts;
    const folder = realPathOf(given);
    this.#begun = await activity.enter(this.#id, folder);
    try {
      this.#begun.span = await this.#open(folder, stopped, earlierIds);
      // At once, so that the turn names its checkpoint even if the host dies.
      return this.#note({});
    } catch (error) {
      this.#taker.close();
      if (stopped.aborted) return [];
      await this.#findUntold({ folder, earlierIds, now: undefined });
      const { reason, cause } = shelf.explain(error);
      return this.#note({ checkpointId: null, missing: `This turn has no checkpoint. ${reason}` }, { cause });
    }
  }

  markTold(): void {
    this.untoldPaths = [];
  }

  async end(): Promise<AgentEvent[]> {
    if (!this.#begun) return [];
    const { shelf } = this.#parts;
    const { turn, leave, span } = this.#begun;
    try {
      if (!span) return [];
      const signal = AbortSignal.timeout(shelf.limits.patienceMs);
      const ending = { ...span, untoldPaths: this.untoldPaths };
      const { before, after, isMixed } = await closeSpan(shelf, ending, () => turn.isMixed, signal, this.#taker);
      const { files, totals } = await listChanges(shelf.shadowOf(span.folder), [before, after], signal);
      return this.#note({ totals, isMixed }, { files });
    } catch (error) {
      const { reason, cause } = shelf.explain(error);
      return this.#note({ missing: `This turn's changes are not known. ${reason}` }, { cause });
    } finally {
      this.#taker.close();
      leave();
    }
  }

  async #open(folder: string, stopped: AbortSignal, earlierIds: string[]): Promise<Span> {
    const { shelf, slowFailures } = this.#parts;
    const { conversationId, isUnprompted } = this.#request;
    const failure = slowFailures.get(folder);
    if (failure && shelf.clock.now() - failure.at < REST_MS) throw failure.error;
    const shadow = shelf.shadowOf(folder);
    const patience = AbortSignal.timeout(shelf.limits.patienceMs);
    const begunAt = performance.now();
    try {
      return await shelf.alone(shadow, async () => {
        // An agent that begins by itself is at work before anyone hears of it.
        const earlier = isUnprompted ? shelf.spans.all.findLast((span) => span.folder === folder) : undefined;
        const before = earlier?.after ?? (await shelf.take(shadow, AbortSignal.any([stopped, patience]), this.#taker));
        await this.#findUntold({ folder, earlierIds, now: before });
        const span = { id: this.#id, at: shelf.clock.now(), folder, conversationIds: [conversationId], before };
        return shelf.spans.add({
          ...span,
          kind: "turn",
          isOpen: true,
          isMixed: isUnprompted,
          untoldPaths: this.untoldPaths,
        });
      });
    } catch (error) {
      const wasSlow = patience.aborted || performance.now() - begunAt > shelf.limits.patienceMs / 4;
      if (wasSlow && !stopped.aborted) slowFailures.set(folder, { at: shelf.clock.now(), error });
      throw error;
    }
  }

  /** An old checkpoint that cannot be read must not hold up this turn, or every one after it. */
  async #findUntold(turn: Omit<BeginningTurn, "conversationId">): Promise<void> {
    const { shelf, onError } = this.#parts;
    try {
      this.untoldPaths = await findUntoldPaths(shelf, { ...turn, conversationId: this.#request.conversationId });
    } catch (error) {
      onError(error);
    }
  }

  #note(known: Partial<TurnChanges>, details?: Partial<ChangeDetails>): AgentEvent[] {
    const changes = { checkpointId: this.#id, totals: null, missing: null, isMixed: false, ...known };
    return [{ type: "note", note: { changes, changeDetails: { files: [], ...details } } }];
  }
}

/** Takes a turn's second checkpoint. It is tried once, since a later one would hold other people's work. */
export function closeSpan(
  shelf: Shelf,
  span: Span,
  isMixed: () => boolean,
  signal?: AbortSignal,
  taker?: Taker,
): Promise<Span & Required<Pick<Span, "after" | "isMixed">>> {
  const shadow = shelf.shadowOf(span.folder);
  return shelf.alone(shadow, async () => {
    try {
      const after = await shelf.take(shadow, signal, taker);
      const closed = { ...span, after, isOpen: false, isMixed: span.isMixed || isMixed() };
      await shelf.spans.save(closed);
      return closed;
    } catch (error) {
      await shelf.spans.save({ ...span, isOpen: false });
      throw error;
    }
  });
}
