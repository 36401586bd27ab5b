import { type Cancel, type Clock, HEARTBEAT_MS, repeat } from "@rejoin/protocol";

/** Sockets take turns, since thousands of heartbeats, and the ACKs that follow them, would hold up a commit. */
const GROUPS = 20;

interface Recipient {
  heartbeat(): void;
}

/** Gives each socket its heartbeats. With no socket it has no timer, so that an idle server can sleep. */
export class Heartbeats {
  readonly #clock: Clock;
  /** The next to be due comes first. */
  readonly #groups = Array.from({ length: GROUPS }, () => new Set<Recipient>());
  #stop: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(recipient: Recipient): void {
    this.#groups.reduce((least, other) => (other.size <= least.size ? other : least)).add(recipient);
    this.#stop ??= repeat(this.#clock, HEARTBEAT_MS / GROUPS, () => this.#beat());
  }

  delete(recipient: Recipient): void {
    for (const group of this.#groups) group.delete(recipient);
    if (this.#groups.some(({ size }) => size > 0)) return;
    this.#stop?.();
    this.#stop = undefined;
  }

  #beat(): void {
    const group = this.#groups.shift() as Set<Recipient>;
    this.#groups.push(group);
    for (const recipient of group) recipient.heartbeat();
  }
}
