// How text becomes the terms that it is found by. PostgreSQL's own parser knows neither identifiers nor CJK.
//
// A word is cut into parts: an identifier at underscores and changes of case, and a script that has no spaces at each
// character. Its terms are its parts, each pair of neighbouring parts, and the whole. So `parseJsonBody` is found by
// `body`, `parse_json` and `parsejsonbody`, and 東京都 by 東京.
import { setImmediate } from "node:timers/promises";
import { fold } from "./fold.ts";

/** Raise it after changing which terms a message has. The index is then built again in the background. */
export const TERMS_VERSION = 4;

const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]&&[\p{L}\p{N}\p{M}]]`;
// Bounded, since an endless run overflows the engine's stack. No word begins with a mark, such as an emoji's selector.
const WORD = new RegExp(
  String.raw`${UNSPACED}{1,4096}|[[\p{L}\p{N}_]--${UNSPACED}][[\p{L}\p{N}\p{M}_]--${UNSPACED}]{0,4096}`,
  "gv",
);
/** An escape such as `\n` or `%20` runs into the word after it. */
const AFTER_ESCAPE = /(?:\\[nrt]|%[0-9A-F]{2})(\w+)/g;
/** A name such as C++ or F#, whose one letter says too little. */
const SIGNED_LETTER = /\b[a-z](?:\+\+|#)/gi;
const BETWEEN_DIGITS_AND_LETTERS = /(?<=\d)(?=\D)|(?<=\D)(?=\d)/;
/** As in `1920x1080`. A word of more is a hash. */
const MAX_DIGIT_AND_LETTER_RUNS = 3;
const IS_UNSPACED = new RegExp(`^${UNSPACED}`, "v");
const ASCII_WORD = /\w+/g;
const NOT_ASCII = /[^\0-\x7f]/gu;
const BETWEEN_PARTS = /_+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u;
/** A longer word is a hash or an encoding. It is found by its start, and is not cut into parts. */
const MAX_TERM_LENGTH = 64;
/** A `tsvector` holds 1 MiB. Only a message with some 70,000 different words has more, and those go unindexed. */
const MAX_TERMS_BYTES = 900_000;
/** A few milliseconds' work. */
const SLICE_LENGTH = 16 * 1024;
const BETWEEN_WORDS = /[\s,.;:"/、。，]/;
/** They are kept only to spare cutting a word up twice. */
const MAX_SEEN_WORDS = 100_000;
export function wordsOf(text: string): string[] {
  // The first pattern is several times as quick.
  return (text.search(NOT_ASCII) < 0 ? text.match(ASCII_WORD) : fold(text).match(WORD)) ?? [];
}

export interface WordPieces {
  parts: string[];
  pairs: string[];
  /** Null for unspaced text, where a whole is a sentence. */
  whole: string | null;
}

export function cutUp(word: string): WordPieces {
  const pairsOf = (parts: string[]): string[] => parts.slice(1).map((part, index) => parts[index] + part);
  if (IS_UNSPACED.test(word)) return { parts: [...word], pairs: pairsOf([...word]), whole: null };
  const whole = lowerCase(word.replaceAll("_", ""));
  if (whole === word || whole.length > MAX_TERM_LENGTH) {
    return { parts: [], pairs: [], whole: whole.slice(0, MAX_TERM_LENGTH).replace(/\p{Surrogate}$/u, "") };
  }
  const parts = word.split(BETWEEN_PARTS).flatMap((part) => lowerCase(part) || []);
  return { parts, pairs: pairsOf(parts), whole: whole || null };
}

/** `toLowerCase` gives Σ another form at a word's end. */
const lowerCase = (word: string): string => word.toLowerCase().replaceAll("ς", "σ");

export const signedLettersOf = (text: string): string[] => text.match(SIGNED_LETTER)?.map(lowerCase) ?? [];

/** So that `3000ms` is found by `3000`. */
function digitsAndLettersOf(part: string): string[] {
  const runs = /\d/.test(part) ? part.split(BETWEEN_DIGITS_AND_LETTERS) : [];
  return runs.length > MAX_DIGIT_AND_LETTER_RUNS ? [] : runs;
}

/** With spaces between them. A long text is taken in slices, between which the server goes on serving. */
export async function termsOf(text: string): Promise<string> {
  const terms = new Set(signedLettersOf(text));
  const seen = new Set<string>();
  let bytes = 0;
  for (let from = 0, to = 0; from < text.length; from = to) {
    if (from > 0) await setImmediate();
    to = endOfSlice(text, from);
    const slice = text.slice(from, to);
    for (const word of wordsOf(slice).concat(Array.from(slice.matchAll(AFTER_ESCAPE), ([, word = ""]) => word))) {
      if (seen.has(word)) continue;
      if (seen.size < MAX_SEEN_WORDS) seen.add(word);
      const { parts, pairs, whole } = cutUp(word);
      const pieces = whole ? [whole, ...parts] : parts;
      for (const term of [...pieces, ...pairs, ...pieces.flatMap(digitsAndLettersOf)]) {
        if (terms.has(term)) continue;
        bytes += Buffer.byteLength(term) + 4;
        if (bytes > MAX_TERMS_BYTES) return [...terms].join(" ");
        terms.add(term);
      }
    }
  }
  return [...terms].join(" ");
}

/** Between two words, if one ends soon enough. */
function endOfSlice(text: string, from: number): number {
  const least = from + SLICE_LENGTH;
  const more = text.slice(least, least + SLICE_LENGTH).search(BETWEEN_WORDS);
  return more >= 0 ? least + more : least + SLICE_LENGTH;
}

/** A term that no word can be. Each message has its conversation's, so that the index can be asked about a few. */
export const conversationTermOf = (serial: number): string => `#${serial}`;
