/** A part of what the server has to give. Its name says whose it is. */
export type Share = [name: string, limit: number];

/** Counts what is taken from each share. It keeps nothing for a share that is not in use. */
export class Tally {
  readonly #taken = new Map<string, number>();

  /** Takes from all of the shares, or from none. `leeway` raises each limit. */
  take(shares: Share[], amount: number, leeway = 0): boolean {
    if (shares.some(([name, limit]) => (this.#taken.get(name) ?? 0) + amount > limit + leeway)) return false;
    this.#add(shares, amount);
    return true;
  }

  giveBack(shares: Share[], amount: number): void {
    this.#add(shares, -amount);
  }

  #add(shares: Share[], amount: number): void {
    for (const [name] of shares) {
      const taken = (this.#taken.get(name) ?? 0) + amount;
      if (taken === 0) this.#taken.delete(name);
      else this.#taken.set(name, taken);
    }
  }
}
