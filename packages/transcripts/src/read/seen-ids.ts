import { hash } from "node:crypto";

/** 52 bits, so that a million ids have one chance in ten thousand of holding two that look alike. */
const digestOf = (id: string): number => Number.parseInt(hash("sha1", id).slice(0, 13), 16);

/** A set of strings that is saved in eight bytes for each, and is ready as soon as those are loaded. */
export class SeenIds {
  #sortedDigests: Float64Array;
  readonly #recent = new Set<string>();

  constructor(sortedDigests: Float64Array = new Float64Array()) {
    this.#sortedDigests = sortedDigests;
  }

  get size(): number {
    return this.#sortedDigests.length + this.#recent.size;
  }

  has(id: string): boolean {
    return this.#recent.has(id) || (this.#sortedDigests.length > 0 && includes(this.#sortedDigests, digestOf(id)));
  }

  /** False if it was there already. */
  add(id: string): boolean {
    if (this.has(id)) return false;
    this.#recent.add(id);
    return true;
  }

  compact(): Float64Array {
    const digests = new Float64Array(this.size);
    digests.set(Array.from(this.#recent, digestOf));
    digests.set(this.#sortedDigests, this.#recent.size);
    this.#recent.clear();
    this.#sortedDigests = digests.sort();
    return digests;
  }
}

function includes(sorted: Float64Array, wanted: number): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < wanted) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === wanted;
}
