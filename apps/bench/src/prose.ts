import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

const SYLLABLES =
  "ba be bi co da de di fo ga ka ke la le li lo ma me mi no pa pe ra re ri ro sa se si ta te to un va ve".split(" ");
const VOCABULARY = 50_000;
const HAN_CHARACTERS = 2500;

/** Seeded text whose words follow Zipf's law, as real ones do: a few are in most messages, and most are in a few. */
export class Prose {
  readonly #random: ReturnType<typeof xoroshiro128plus>;

  constructor(seed: number) {
    this.#random = xoroshiro128plus(seed);
  }

  static wordAt(rank: number): string {
    let word = "";
    for (let rest = rank + SYLLABLES.length; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
      word += SYLLABLES[rest % SYLLABLES.length];
    }
    return word;
  }

  between(low: number, high: number): number {
    return uniformInt(this.#random, low, high);
  }

  /** Each power of ten is as likely as any other. */
  skewed(low: number, high: number): number {
    return Math.floor(low * (high / low) ** (this.between(0, 999_999) / 1e6));
  }

  hex(length: number): string {
    let digits = "";
    while (digits.length < length) digits += this.between(0x1000000, 0x1ffffff).toString(16).slice(1);
    return digits.slice(0, length);
  }

  uuid(): string {
    return [8, 4, 4, 4, 12].map((length) => this.hex(length)).join("-");
  }

  word(): string {
    return Prose.wordAt(this.skewed(1, VOCABULARY));
  }

  identifier(): string {
    const [first, second] = [Prose.wordAt(this.skewed(1, 2000)), Prose.wordAt(this.skewed(1, 200))];
    return second.length % 4 ? first + second.charAt(0).toUpperCase() + second.slice(1) : `${first}_${second}`;
  }

  han(length: number): string {
    return String.fromCodePoint(...Array.from({ length }, () => 0x4e00 + this.skewed(1, HAN_CHARACTERS)));
  }

  sentences(length: number): string {
    if (this.between(1, 20) === 1) return `${this.han(Math.ceil(length / 3))}。`;
    let text = "";
    while (text.length < length) text += this.word() + (this.between(1, 12) === 1 ? ". " : " ");
    return text.trimEnd();
  }

  code(length: number): string {
    let text = "";
    while (text.length < length) {
      text += `    const ${this.identifier()} = await ${this.word()}.${this.identifier()}("${this.word()}", ${this.skewed(1, 999)});\n`;
    }
    return text;
  }

  path(): string {
    return `src/${Prose.wordAt(this.skewed(1, 50))}/${this.identifier()}.ts`;
  }
}
