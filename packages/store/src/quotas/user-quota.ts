import { type Clock, overQuota, type Quota } from "@rejoin/protocol";

/** Agents' answers, and what is added through other servers, are noticed this soon after the user's next write. */
export const MEASURE_MS = 10_000;
/** A user who is refused again and again has the database measure them no more often than this. */
export const RECHECK_MS = 1000;

/** Says how much the work adds in all, and throws if that does not fit. Work that is tried again may call it again. */
export type Claim = (bytes: number) => void;

/** One user's quota as this server knows it: the last measure, and what has been claimed here since. */
export class UserQuota {
  readonly #read: () => Promise<Quota>;
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  #measured: Quota | undefined;
  #measuredAt = Number.NEGATIVE_INFINITY;
  #measuring: Promise<void> | undefined;
  /** By work that has not ended. */
  #claimed = 0;
  /** By work that has ended since the last measure began. */
  #added = 0;
  /** Set while work waits for a measure. Later work waits behind it, which keeps a writer's order. */
  #gate: Promise<void> | undefined;

  constructor(read: () => Promise<Quota>, clock: Clock, onError: (error: unknown) => void) {
    this.#read = read;
    this.#clock = clock;
    this.#onError = onError;
  }

  /** The work begins before this returns, unless it may be refused on an old figure. */
  spend<Result>(expectedBytes: number, work: (claim: Claim) => Promise<Result>): Promise<Result> {
    const ageMs = Math.abs(this.#clock.now() - this.#measuredAt);
    if (!this.#gate && (!this.#measured || (ageMs >= RECHECK_MS && expectedBytes > this.#room))) {
      // One that is under way may have begun before room was made.
      const measured = Promise.allSettled([this.#measuring]).then(() => this.#measure());
      const open = (): void => {
        this.#gate = undefined;
      };
      this.#gate = measured;
      measured.then(open, open);
    }
    if (this.#gate) return this.#gate.then(() => this.#run(work));
    if (ageMs >= MEASURE_MS && !this.#measuring) this.#measure().catch(this.#onError);
    return this.#run(work);
  }

  /** Room may have been made, so the next work that does not fit has it measured first. */
  doubt(): void {
    this.#measuredAt = Math.min(this.#measuredAt, this.#clock.now() - RECHECK_MS);
    void this.#measuring?.then(
      () => this.doubt(),
      () => {},
    );
  }

  /** Its limit has changed. */
  async refresh(): Promise<void> {
    await Promise.allSettled([this.#measuring]);
    await this.#measure();
  }

  get #room(): number {
    const { usedBytes, limitBytes } = this.#measured as Quota;
    return (limitBytes ?? Number.POSITIVE_INFINITY) - usedBytes - this.#added - this.#claimed;
  }

  async #run<Result>(work: (claim: Claim) => Promise<Result>): Promise<Result> {
    let own = 0;
    try {
      const result = await work((bytes) => {
        if (bytes > 0 && bytes - own > this.#room) throw overQuota(this.#measured?.limitBytes ?? 0);
        this.#claimed += bytes - own;
        own = bytes;
      });
      this.#added += own;
      return result;
    } finally {
      this.#claimed -= own;
    }
  }

  /** What ends meanwhile may be counted twice, until the next measure. */
  #measure(): Promise<void> {
    const measure = async (): Promise<void> => {
      const [covered, began] = [this.#added, this.#clock.now()];
      this.#measured = await this.#read();
      this.#added -= covered;
      this.#measuredAt = began;
    };
    this.#measuring ??= measure().finally(() => {
      this.#measuring = undefined;
    });
    return this.#measuring;
  }
}
