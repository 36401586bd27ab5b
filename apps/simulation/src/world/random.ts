import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

const STEPS = 2 ** 30;

export class Random {
  readonly #generator: ReturnType<typeof xoroshiro128plus>;

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(seed);
    // Neighbouring seeds would otherwise begin alike.
    this.#generator.jump();
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return uniformInt(this.#generator, least, most);
  }

  fraction(): number {
    return this.between(0, STEPS - 1) / STEPS;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<Item>(items: readonly [Item, ...Item[]]): Item;
  pick<Item>(items: readonly Item[]): Item | undefined;
  pick<Item>(items: readonly Item[]): Item | undefined {
    return items.length > 0 ? items[this.between(0, items.length - 1)] : undefined;
  }

  pickByWeight<Item extends { weight: number }>(items: readonly Item[]): Item | undefined {
    let left = this.fraction() * items.reduce((sum, { weight }) => sum + weight, 0);
    return items.find(({ weight }) => {
      left -= weight;
      return left < 0;
    });
  }
}
