import type { Hit } from "@rejoin/protocol";
import { asTerm, cutUp, fold, pairsOf } from "./terms.ts";

/** The last word may still be being typed. A shorter start than this would match most of the index. */
const MIN_PREFIX_LENGTH = 3;
const SNIPPET_BEFORE = 40;
const SNIPPET_LENGTH = 200;
const PUNCTUATION = String.raw`[^\p{L}\p{N}\p{M}\s]*`;
const SPACE = String.raw`[^\p{L}\p{N}\p{M}]+`;

/** Every word must be in one message. Words in double quotes must be side by side. */
export class Query {
  /** Finds every match, and some messages that only have the right pieces. Empty if the text has no words. */
  readonly tsquery: string;
  readonly #needles: RegExp[];

  constructor(text: string) {
    const phrases = [...text.normalize().matchAll(/"([^"]*)"|[^\s"]+/g)]
      .map(([whole, quoted]) =>
        (quoted ?? whole)
          .split(/\s+/)
          .map(cutUp)
          .filter(({ words }) => words.length > 0),
      )
      .filter((runs) => runs.length > 0);
    const runs = phrases.flat();
    const isOpen = !/["\s]$/.test(text);
    this.tsquery = runs
      .map(({ words, parts }, index) => {
        const asPrefix = isOpen && index === runs.length - 1;
        return `(${[...new Set([allOf(words, asPrefix), allOf(parts, asPrefix)])].join(" | ")})`;
      })
      .join(" & ");
    // Terms hold only letters, digits and marks, so nothing in them needs escaping, here or in the tsquery.
    const patternOf = ({ words }: { words: string[] }): string => [...words.join("")].join(PUNCTUATION);
    this.#needles = phrases.map((phrase) => new RegExp(phrase.map(patternOf).join(SPACE), "giu"));
  }

  /** Null if the text does not really match. */
  excerpt(text: string): Pick<Hit, "snippet" | "marks"> | null {
    const folded = fold(text);
    const places = this.#needles.map((needle) => firstMatch(needle, folded));
    if (places.includes(-1)) return null;

    const start = Math.max(0, (places[0] ?? 0) - SNIPPET_BEFORE);
    const end = start + SNIPPET_LENGTH;
    const middle = text
      .slice(start, end)
      .replace(/^\p{Surrogate}|\p{Surrogate}$/gu, "")
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    const snippet = `${start > 0 ? "…" : ""}${middle}${end < text.length ? "…" : ""}`;
    const anyNeedle = new RegExp(this.#needles.map(({ source }) => source).join("|"), "giu");
    const marks = [...fold(snippet).matchAll(anyNeedle)].map(({ 0: match, index }): [number, number] => [
      index,
      index + match.length,
    ]);
    return { snippet, marks };
  }
}

function allOf(pieces: string[], asPrefix: boolean): string {
  const terms = (pieces.length > 1 ? pairsOf(pieces) : pieces).map(asTerm);
  const prefix = asPrefix && (terms.at(-1)?.length ?? 0) >= MIN_PREFIX_LENGTH ? ":*" : "";
  return terms.map((term) => `'${term}'`).join(" & ") + prefix;
}

/** One at the start of a word if there is such, so that a search for "log" does not show "catalogue". */
function firstMatch(needle: RegExp, text: string): number {
  let first = -1;
  for (const { index } of text.matchAll(needle)) {
    if (!/[a-z]/i.test(text[index - 1] ?? "")) return index;
    if (first < 0) first = index;
  }
  return first;
}
