import { MAX_TURN_WRITES, type ServerLink, type TurnWrite } from "@rejoin/link";
import { type Clock, RejoinError } from "@rejoin/protocol";
import { MAX_WRITE_BYTES, type Spool } from "./spool.ts";

/** With the time from the server to its readers added, a busy host's tokens still arrive within 100 ms. */
export const MAX_GATHER_MS = 70;
/** The pause after a call grows by this for each write in it. So pauses lengthen only above 200 writes a second. */
const GATHER_MS_PER_WRITE = 5;

export interface CourierOptions {
  server: ServerLink;
  clock: Clock;
  /** While many turns stream, how long a token may take to be stored, so that more can share its call. None, by default. */
  maxGatherMs?: number;
}

export interface Errand {
  spool: Spool;
  /** The most ops in one write. */
  maxOps: number;
  signal: AbortSignal;
  onAcknowledged(): void;
}

interface Waiting {
  errand: Errand;
  resolve(isOver: boolean): void;
  reject(error: unknown): void;
}

interface Parcel {
  waiting: Waiting;
  write: TurnWrite;
}

/** Carries the writes of all a host's turns, in one call at a time. What the agents say meanwhile goes into the next. */
export class Courier {
  readonly #options: CourierOptions;
  readonly #queue: Waiting[] = [];
  #isBusy = false;

  constructor(options: CourierOptions) {
    this.#options = options;
  }

  /**
   * Makes at least one write, and goes on until the spool is empty. It gives true if the server has the turn's ending,
   * or if the signal has aborted. A refusal fails only its own errand.
   */
  deliver(errand: Errand): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ errand, resolve, reject });
      if (!this.#isBusy) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    const { clock, maxGatherMs = 0 } = this.#options;
    this.#isBusy = true;
    while (this.#queue.length > 0) {
      const began = clock.now();
      const parcels = this.#pack();
      const tookAll = this.#queue.length === 0;
      if (parcels.length > 0) await this.#send(parcels);
      if (!tookAll || parcels.length < 2) continue;
      // Pausing lets tokens gather, and all of a turn's tokens in one call cost one row and one frame. At worst a token
      // waits for one call, this pause and the next call, so the time of two calls comes off the budget.
      const callMs = Math.max(0, clock.now() - began);
      const pauseMs = Math.min(maxGatherMs - callMs, parcels.length * GATHER_MS_PER_WRITE) - callMs;
      if (pauseMs > 0) await new Promise<void>((resolve) => clock.after(pauseMs, resolve));
    }
    this.#isBusy = false;
  }

  /** A spool is read only now, so that its appends are joined for as long as can be. */
  #pack(): Parcel[] {
    const parcels: Parcel[] = [];
    let size = 0;
    let taken = 0;
    for (const waiting of this.#queue) {
      const { spool, maxOps, signal } = waiting.errand;
      if (signal.aborted) waiting.resolve(true);
      else {
        const { write, bytes } = spool.nextWrite(maxOps);
        size += bytes;
        if (parcels.length === MAX_TURN_WRITES || (parcels.length > 0 && size > MAX_WRITE_BYTES)) break;
        parcels.push({ waiting, write });
      }
      taken++;
    }
    this.#queue.splice(0, taken);
    return parcels;
  }

  async #send(parcels: Parcel[]): Promise<void> {
    try {
      const refusals = await this.#options.server.call("writeTurns", { writes: parcels.map(({ write }) => write) });
      for (const [index, parcel] of parcels.entries()) {
        const refusal = refusals[index];
        if (refusal) parcel.waiting.reject(RejoinError.fromWire(refusal));
        else this.#acknowledge(parcel);
      }
    } catch (error) {
      for (const { waiting } of parcels) waiting.reject(error);
    }
  }

  /** One that has more goes to the back, so a long backlog takes turns with the rest. */
  #acknowledge({ waiting, write }: Parcel): void {
    const { spool, onAcknowledged } = waiting.errand;
    if (write.ending) {
      waiting.resolve(true);
      return;
    }
    spool.acknowledge(write.ops.length);
    onAcknowledged();
    if (spool.isEmpty) waiting.resolve(false);
    else this.#queue.push(waiting);
  }
}
