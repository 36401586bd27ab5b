import type { Cancel, Clock } from "@rejoin/protocol";

/** What one stay in a state owns. Leaving the state aborts its signal, which ends its timers and requests. */
export interface Stay {
  readonly signal: AbortSignal;
  after(ms: number, callback: () => void): Cancel;
  /** Releases something when the stay ends. */
  own(release: Cancel): void;
}

/** Holds one state at a time. Work that was begun in an earlier stay can tell, from its signal, that it is stale. */
export class StateMachine<State extends { name: string }> {
  readonly #clock: Clock;
  readonly #onChange: () => void;
  #state: State;
  #leave = new AbortController();

  constructor(initial: State, clock: Clock, onChange: () => void) {
    this.#state = initial;
    this.#clock = clock;
    this.#onChange = onChange;
  }

  get state(): State {
    return this.#state;
  }

  /** Observers hear of the state only once `begin` has set it up. */
  enter(state: State, begin?: (stay: Stay) => void): void {
    this.#leave.abort();
    this.#leave = new AbortController();
    this.#state = state;
    begin?.(this.stay());
    this.#onChange();
  }

  stay(): Stay {
    const { signal } = this.#leave;
    return {
      signal,
      own: (release) => (signal.aborted ? release() : signal.addEventListener("abort", () => release())),
      after: (ms, callback) => {
        const stopTimer = this.#clock.after(ms, () => {
          cancel();
          callback();
        });
        const cancel = (): void => {
          stopTimer();
          signal.removeEventListener("abort", cancel);
        };
        signal.addEventListener("abort", cancel);
        return cancel;
      },
    };
  }
}
