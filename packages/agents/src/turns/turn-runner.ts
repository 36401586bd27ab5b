import { createHash } from "node:crypto";
import {
  type Cancel,
  type Conversation,
  LEASE_MS,
  Listeners,
  newId,
  pause,
  RejoinError,
  repeat,
} from "@rejoin/protocol";
import {
  type Access,
  type Commit,
  type Draft,
  type Hint,
  isWritersLease,
  type Lease,
  type Needs,
  type TurnRow,
} from "@rejoin/store";
import { answerPermission } from "./permissions.ts";
import { hasSuccessor, homeElsewhere } from "./placement.ts";
import * as queue from "./queue.ts";
import { type RunContext, TurnRun } from "./turn-run.ts";

/** How often a process renews its own leases, and looks for others' that have lapsed. */
export const SWEEP_MS = 5000;

/** For a load balancer to see that the server is going. */
const NOTICE_MS = 2000;

export interface TurnRunnerOptions extends Omit<RunContext, "holder"> {
  /** This server's name, which its turns carry. */
  host?: string;
  onError(error: unknown): void;
}

/** Starts and stops turns. A turn belongs to the process that holds its lease, and has nothing to do with any socket. */
export class TurnRunner {
  readonly #context: RunContext & TurnRunnerOptions;
  /** By conversation, since each runs one turn at a time. */
  readonly #runs = new Map<string, TurnRun>();
  readonly #stops: Cancel[];
  readonly #runEnded = new Listeners();
  /** A writer cannot renew while the server or the database is away, so it is given a lease's time to come back. */
  #reachableSince = 0;
  #sweptAt = 0;
  #draining = false;
  #closed = false;

  static async start(options: TurnRunnerOptions): Promise<TurnRunner> {
    const runner = new TurnRunner(options);
    await runner.#sweep();
    return runner;
  }

  private constructor(options: TurnRunnerOptions) {
    this.#context = { ...options, holder: newId() };
    this.#stops = [
      options.store.commits.add((commit) => this.#tellRun(commit)),
      options.store.hints.heard.add((hint) => void this.#hear(hint).catch(options.onError)),
      repeat(options.clock, SWEEP_MS, () => this.#sweep()),
    ];
  }

  get runningCount(): number {
    return this.#runs.size;
  }

  /** Repeating a prompt's id starts nothing. `seq` is a position from which the prompt can be read. */
  prompt(access: Access, prompt: queue.Prompt): Promise<{ turnId: string; seq: number }> {
    const newTurnId = newId();
    const enqueue = (draft: Draft): { turnId: string; seq: number } => {
      const turnId = queue.enqueuePrompt(draft, prompt, newTurnId);
      return { turnId, seq: draft.message(prompt.id)?.seq ?? draft.conversation.head };
    };
    const needs = { messageSizes: [prompt.id], turns: prompt.behind ? [prompt.behind] : [] };
    return this.#change(access, needs, enqueue, prompt.text.length);
  }

  cancel(access: Access, turnId: string): Promise<void> {
    return this.#change(access, { turns: [turnId] }, (draft) => queue.cancel(draft, turnId));
  }

  withdraw(access: Access, turnId: string): Promise<void> {
    return this.#change(access, { turns: [turnId] }, (draft) => queue.withdraw(draft, turnId));
  }

  release(access: Access, turnId: string): Promise<void> {
    return this.#change(access, { turns: [turnId] }, (draft) => queue.release(draft, turnId));
  }

  answerPermission(access: Access, messageId: string, optionId: string): Promise<void> {
    return this.#change(access, { messages: [messageId] }, (draft) => answerPermission(draft, messageId, optionId));
  }

  /** The new turn's id follows from the old one's, so pressing Continue twice, on any devices, continues once. */
  async continue(access: Access, turnId: string): Promise<string> {
    const nextId = createHash("sha256").update(turnId).digest("base64url").slice(0, 21);
    await this.#change(access, { turns: [turnId, nextId] }, (draft) =>
      queue.enqueueContinuation(draft, turnId, nextId),
    );
    return nextId;
  }

  /** If another server can take over, leaves new turns to it, and gives those that are running some time to end. */
  async drain(patienceMs: number): Promise<void> {
    const { store, clock } = this.#context;
    this.#draining = true;
    if (!hasSuccessor(store.roster.others)) return;
    const noticeMs = Math.min(NOTICE_MS, patienceMs);
    const idle = new AbortController();
    await pause(clock, noticeMs, idle.signal);
    if (this.#runs.size === 0) return;
    const stop = this.#runEnded.add(() => this.#runs.size === 0 && idle.abort());
    await pause(clock, patienceMs - noticeMs, idle.signal);
    stop();
  }

  /** Marks this process's turns as interrupted now, so that nobody waits for their leases to lapse. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const stop of this.#stops) stop();
    for (const run of this.#runs.values()) run.abort();
    this.#runs.clear();
    await this.#sweep();
  }

  /** Makes a change to the queue, and in the same commit starts whichever turn is then ready. */
  async #change<Result>(access: Access, needs: Needs, apply: (draft: Draft) => Result, bytes = 0): Promise<Result> {
    const { result, started, agentId } = await this.#context.store.mutate({
      ...access,
      needs: { ...needs, unfinished: true },
      bytes,
      apply: (draft) => ({
        result: apply(draft),
        started: this.#mayStart(draft.conversation) && queue.startNext(draft, this.#context.holder, this.#context.host),
        agentId: draft.conversation.agent,
      }),
    });
    if (started && agentId && !this.#closed) void this.#drive(access.conversationId, started, agentId);
    return result;
  }

  /** A turn that it may not start stays queued, and the server that may finds it. */
  #mayStart(conversation: Pick<Conversation, "agent" | "host">): boolean {
    const { others } = this.#context.store.roster;
    return !this.#closed && !homeElsewhere(conversation, others) && !(this.#draining && hasSuccessor(others));
  }

  async #startReady(): Promise<void> {
    const ready = (await this.#context.store.listReadyToStart()).filter((one) => this.#mayStart(one));
    await Promise.all(ready.map(({ id }) => this.#change({ conversationId: id, userId: null }, {}, () => {})));
  }

  async #hear({ changed = [], relisted }: Hint): Promise<void> {
    const runs = changed === "all" ? [...this.#runs.values()] : changed.flatMap((id) => this.#runs.get(id) ?? []);
    await Promise.all(runs.map((run) => run.renewLease()));
    // A change to a turn always relists its conversation.
    if (relisted?.length) await this.#startReady();
  }

  async #drive(conversationId: string, turnId: string, agentId: string): Promise<void> {
    const run = new TurnRun(conversationId, turnId, this.#context);
    this.#runs.get(conversationId)?.abort();
    this.#runs.set(conversationId, run);
    try {
      const outcome = await run.answer(agentId);
      const end = (draft: Draft): void => queue.end(draft, run.leasedTurn(draft), outcome);
      await run.persevere(() => this.#change({ conversationId, userId: null }, {}, end));
    } catch (error) {
      // A refusal means that the turn was ended already: by a Stop, a deletion, or a sweep while this process was frozen.
      if (!(error instanceof RejoinError)) this.#context.onError(error);
    } finally {
      if (this.#runs.get(conversationId) === run) this.#runs.delete(conversationId);
      this.#runEnded.emit();
    }
  }

  #tellRun({ conversationId, readers, entries }: Commit): void {
    const run = this.#runs.get(conversationId);
    if (!run) return;
    for (const { change } of entries) if (change.type === "message.put") run.hear(change.message);
    const ended = entries.some(
      ({ change }) => change.type === "turn.put" && change.turn.id === run.turnId && change.turn.status !== "running",
    );
    if (ended || readers.length === 0) run.abort();
  }

  async #sweep(): Promise<void> {
    const { store, onError } = this.#context;
    try {
      await Promise.all([...this.#runs.values()].map((run) => run.renewLease()));
      const leases = await store.readLeases();
      const now = this.#context.clock.now();
      if (now - this.#sweptAt > 1.5 * SWEEP_MS) this.#reachableSince = now;
      this.#sweptAt = now;
      const abandoned = leases.filter((lease) => this.#isAbandoned(lease));
      await Promise.all(abandoned.map(({ conversationId }) => this.#interruptAbandoned(conversationId)));
      await this.#startReady();
    } catch (error) {
      onError(error);
    }
  }

  /** Judged again under the lock, since the lease may have been renewed after it was read. */
  #interruptAbandoned(conversationId: string): Promise<void> {
    return this.#context.store.mutate({
      conversationId,
      userId: null,
      needs: { unfinished: true },
      apply: (draft) => {
        // As stored: a turn that this very batch started is not yet among the runs.
        for (const turn of draft.before.turns.values()) {
          if (turn.leaseHolder === null || turn !== draft.turn(turn.id)) continue;
          const lease = {
            conversationId,
            turnId: turn.id,
            holder: turn.leaseHolder,
            lapsed: draft.leaseHasLapsed(turn),
          };
          if (this.#isAbandoned(lease)) queue.end(draft, turn, { status: "interrupted", at: lastAlive(draft, turn) });
        }
      },
    });
  }

  #isAbandoned({ conversationId, turnId, holder, lapsed }: Lease): boolean {
    if (this.#runs.get(conversationId)?.turnId === turnId) return false;
    if (isWritersLease(holder)) return lapsed && this.#context.clock.now() >= this.#reachableSince + LEASE_MS;
    // There is no need to wait for a lease whose holder is this process, or cannot be alive.
    return lapsed || holder === this.#context.holder || this.#context.store.exclusive;
  }
}

/** When a turn's holder would next have renewed its lease. It was dead by then, which may be long ago. */
function lastAlive(draft: Draft, { leaseExpiresAt }: TurnRow): Date {
  const sinceRenewal = Number(draft.before.databaseNow) - Number(leaseExpiresAt) + LEASE_MS;
  return new Date(draft.now.getTime() - Math.max(0, sinceRenewal - SWEEP_MS));
}
