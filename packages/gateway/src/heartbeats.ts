import { type Cancel, type Clock, HEARTBEAT_MS, repeat } from "@rejoin/protocol";

/** Sockets take turns, since thousands of heartbeats, and the ACKs that follow them, would hold up a commit. */
const GROUPS = 20;

interface Member {
  heartbeat(): void;
}

/** Gives each socket its heartbeats. With no socket it has no timer, so that an idle server can sleep. */
export class Heartbeats {
  readonly #clock: Clock;
  /** The next to be due comes first. */
  readonly #groups = Array.from({ length: GROUPS }, () => new Set<Member>());
  #stop: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(member: Member): void {
    this.#groups.reduce((least, other) => (other.size <= least.size ? other : least)).add(member);
    this.#stop ??= repeat(this.#clock, HEARTBEAT_MS / GROUPS, () => this.#beat());
  }

  delete(member: Member): void {
    for (const group of this.#groups) group.delete(member);
    if (this.#groups.some(({ size }) => size > 0)) return;
    this.#stop?.();
    this.#stop = undefined;
  }

  #beat(): void {
    const group = this.#groups.shift() as Set<Member>;
    this.#groups.push(group);
    for (const member of group) member.heartbeat();
  }
}
