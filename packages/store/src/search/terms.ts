// How text becomes the terms that it is found by. PostgreSQL's own parser knows neither identifiers nor CJK.
//
// Text is cut into words at punctuation, and words into parts at changes of case. Each character of a script that has
// no spaces is a word. Neighbours with no space between them are also indexed as a pair. So `JSON.parseBody` is found
// by `json`, `body`, `parse_body` and `json.parsebody`, and 東京都 by 東京.
import type { Message } from "@rejoin/protocol";

const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]&&[\p{L}\p{N}\p{M}]]`;
const WORD = new RegExp(String.raw`${UNSPACED}|[[\p{L}\p{N}\p{M}]--${UNSPACED}]+`, "gv");
const ASCII_WORD = /[A-Za-z0-9]+/g;
const NOT_ASCII = /[^\0-\x7f]/gu;
const CHANGE_OF_CASE = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u;
/** A longer word is a hash or an encoding. It is found by its start, and is not cut into parts. */
const MAX_TERM_LENGTH = 64;
/** A `tsvector` holds 1 MiB. Only a message with some 70,000 different words has more, and those go unindexed. */
const MAX_TERMS_BYTES = 900_000;
/** What a message's `data` holds for programs, and not for people. */
const UNSEARCHED_FIELDS = new Set(["base64", "mediaType", "callId", "state", "subagent", "note", "label"]);

export function searchableText({ text, data }: Pick<Message, "text" | "data">): string {
  const stringsIn = (value: unknown): string[] => {
    if (typeof value === "string") return [value];
    return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
  };
  const shown = Object.entries(data ?? {}).filter(([field]) => !UNSEARCHED_FIELDS.has(field));
  return [text, ...shown.flatMap(([, value]) => stringsIn(value))].join("\n").normalize();
}

/** Takes off accents and full width. Every character keeps its length, so a match is at the same place in the original. */
export function fold(text: string): string {
  return text.replace(NOT_ASCII, (character) => {
    const plain = character
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .normalize();
    return plain.length === character.length ? plain : character;
  });
}

/** A run of text with no space in it, as whole words and as their parts. */
export function cutUp(run: string): { words: string[]; parts: string[] } {
  const words = (run.search(NOT_ASCII) < 0 ? run.match(ASCII_WORD) : fold(run).match(WORD)) ?? [];
  const lowered = words.map((word) => word.toLowerCase());
  const hasParts = (word: string, index: number): boolean => word !== lowered[index] && word.length <= MAX_TERM_LENGTH;
  if (!words.some(hasParts)) return { words: lowered, parts: lowered };
  const parts = words.flatMap((word, index) => (hasParts(word, index) ? word.split(CHANGE_OF_CASE) : word));
  return { words: lowered, parts: parts.map((part) => part.toLowerCase()) };
}

export const asTerm = (text: string): string =>
  text.length > MAX_TERM_LENGTH ? text.slice(0, MAX_TERM_LENGTH).replace(/\p{Surrogate}$/u, "") : text;

export const pairsOf = (pieces: string[]): string[] => pieces.slice(1).map((piece, index) => pieces[index] + piece);

/** With spaces between them. */
export function termsOf(text: string): string {
  const terms = new Set<string>();
  let bytes = 0;
  for (const run of new Set(text.split(/\s+/))) {
    const { words, parts } = cutUp(run);
    for (const pieces of parts.length > words.length ? [words, parts] : [words]) {
      for (const piece of [...pieces, ...pairsOf(pieces)]) {
        const term = asTerm(piece);
        if (terms.has(term)) continue;
        bytes += Buffer.byteLength(term) + 4;
        if (bytes > MAX_TERMS_BYTES) return [...terms].join(" ");
        terms.add(term);
      }
    }
  }
  return [...terms].join(" ");
}
