import type { Hit } from "@rejoin/protocol";
import { fold, QUOTES, unfoldedIndex } from "./fold.ts";
import { cutUp, signedLettersOf, wordsOf } from "./terms.ts";

/** The last word may still be being typed. A shorter start than this would match most of the index. */
const MIN_PREFIX_LENGTH = 3;
const SNIPPET_BEFORE = 40;
const SNIPPET_LENGTH = 200;
const LETTER = /[\p{L}\p{N}\p{M}]/u;
const PHRASE_OR_WORD = new RegExp(String.raw`[${QUOTES}]([^${QUOTES}]*)[${QUOTES}]|[^\s${QUOTES}]+`, "g");
/** Letters, and the signs that are part of a name, as in `--force`, `.NET` and `C++`. Other punctuation is optional. */
const REQUIRED = /^(?:--|[.$@#])(?=[\p{L}\p{N}])|(?<=\p{L})(?:\+\+|#)|[\p{L}\p{N}\p{M}]/gu;
// Each query compiles these once for every letter, which with Unicode's classes takes longer than the search. See `toMatchable`.
const PUNCTUATION = String.raw`[\0-\x08\x0e-\x1f!-/:-@\[-\x60{-\x7f]`;
const SPACE = String.raw`[\0-/:-@\[-\x60{-\x7f]{1,200}`;
const OTHER_PUNCTUATION = /[^\0-\x7f\p{L}\p{N}\p{M}]/gu;

/** Every word must be in one message. Words in double quotes must be side by side. */
export class SearchQuery {
  /** Finds every match, and some messages that only have the right pieces. Empty if the text has no words. */
  readonly tsquery: string;
  /** Its parts, one for each word. */
  readonly conditions: string[];
  readonly #needles: RegExp[];

  constructor(text: string) {
    const phrases = [...fold(text.normalize()).matchAll(PHRASE_OR_WORD)]
      .map(([whole, quoted]) => (quoted ?? whole).split(/\s+/).filter((run) => LETTER.test(run)))
      .filter((runs) => runs.length > 0);
    const typed = phrases.flat().join(" ");
    const words = wordsOf(typed).filter((word) => LETTER.test(word));
    const isOpen = LETTER.test([...text].at(-1) ?? "");
    // A term has only letters, digits, marks, + and #, so nothing in the tsquery needs escaping.
    this.conditions = [
      ...signedLettersOf(typed).map((term) => `'${term}'`),
      ...words.map((word, index) => conditionFor(word, isOpen && index === words.length - 1)),
    ];
    this.tsquery = this.conditions.join(" & ");
    this.#needles = phrases.map((runs) => new RegExp(runs.map(patternOf).join(SPACE), "giu"));
  }

  /** Null if the text does not really match. */
  excerpt(text: string): Pick<Hit, "snippet" | "marks"> | null {
    const matchable = toMatchable(text);
    const places = this.#needles.map((needle) => firstMatch(needle, matchable));
    if (places.includes(-1)) return null;

    const start = Math.max(0, unfoldedIndex(text, places[0] ?? 0) - SNIPPET_BEFORE);
    const end = start + SNIPPET_LENGTH;
    const middle = text
      .slice(start, end)
      .replace(/^\p{Surrogate}|\p{Surrogate}$/gu, "")
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    const snippet = `${start > 0 ? "…" : ""}${middle}${end < text.length ? "…" : ""}`;
    const anyNeedle = new RegExp(this.#needles.map(({ source }) => source).join("|"), "giu");
    const marks = [...toMatchable(snippet).matchAll(anyNeedle)].map(({ 0: match, index }): [number, number] => [
      unfoldedIndex(snippet, index),
      unfoldedIndex(snippet, index + match.length),
    ]);
    // A letter or a digit or two can be found inside any hash.
    const isIncidental = ([from, to]: [number, number]): boolean =>
      to - from < MIN_PREFIX_LENGTH && /^\w\w/.test(snippet.slice(Math.max(0, from - 1))) && from > 0;
    return { snippet, marks: marks.filter((mark) => !isIncidental(mark)) };
  }
}

/** Folded, and with all of its punctuation and spaces in ASCII. */
function toMatchable(text: string): string {
  return fold(text).replace(OTHER_PUNCTUATION, (sign) => (sign.trim() ? "~" : " ").repeat(sign.length));
}

function patternOf(run: string): string {
  const pieces = run.match(REQUIRED) ?? [];
  return pieces.map((piece, index) => gapBetween(pieces[index - 1], piece) + piece.replace(/[.$+]/g, "\\$&")).join("");
}

/** A gap cannot hold the sign beside it. Otherwise each sign could match in several places, and a phrase in millions. */
function gapBetween(before: string | undefined, after: string): string {
  if (!before) return "";
  const sign = [before, after].find((piece) => !LETTER.test(piece));
  return sign ? `(?:(?![${sign[0]}])${PUNCTUATION}){0,8}` : `${PUNCTUATION}{0,8}`;
}

function conditionFor(word: string, asPrefix: boolean): string {
  const { parts, pairs, whole } = cutUp(word);
  const allOf = (terms: string[]): string => {
    const prefix = asPrefix && (terms.at(-1)?.length ?? 0) >= MIN_PREFIX_LENGTH ? ":*" : "";
    return terms.map((term) => `'${term}'`).join(" & ") + prefix;
  };
  const ways = [pairs.length > 0 ? pairs : parts, whole ? [whole] : []].filter((terms) => terms.length > 0);
  return `(${[...new Set(ways.map(allOf))].join(" | ")})`;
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
