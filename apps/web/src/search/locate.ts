const LETTER = /([\p{L}\p{N}]\p{M}*)/gu;
/** JSON's escapes and a terminal's colours are written with letters, which are no part of the text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour begins with the escape character
const LETTER_OUTSIDE_CODES = /\\[\\nrt]|\x1b\[[\d;]*m|(\\u[\da-fA-F]{4}|[\p{L}\p{N}]\p{M}*)/gu;
/** No snippet is longer than this, but the text in an address can be. */
const MAX_HIT_LENGTH = 200;

type Place = [start: number, end: number];

/** Where a hit is in the text that is shown, which may lack its Markdown or have other spaces. */
export function locate(sought: string, shown: string): Place | null {
  let first: Place | null = null;
  for (const place of placesOf(sought.slice(0, MAX_HIT_LENGTH), shown)) {
    // The start of a word is preferred, so that "log" is not marked in "catalogue".
    if (!/[a-z]/i.test(shown[place[0] - 1] ?? "")) return place;
    first ??= place;
  }
  return first;
}

/** First as it is written, and then by its letters alone. One pattern with gaps in it could backtrack for minutes. */
function* placesOf(hit: string, shown: string): Generator<Place> {
  for (const start of indexesOf(hit, shown)) yield [start, start + hit.length];
  const sought = lettersOf(hit, LETTER).letters;
  for (const pattern of [LETTER_OUTSIDE_CODES, LETTER]) {
    const { letters, places } = lettersOf(shown, pattern);
    for (const index of indexesOf(sought, letters))
      yield [(places[index] as Place)[0], (places[index + sought.length - 1] as Place)[1]];
  }
}

/** The letters in one spelling, and for each of their code units the place that it came from. */
function lettersOf(text: string, pattern: RegExp): { letters: string; places: Place[] } {
  let letters = "";
  const places: Place[] = [];
  for (const { 1: letter = "", index } of text.matchAll(pattern)) {
    letters += (letter.startsWith("\\") ? unescaped(letter) : letter).normalize("NFD");
    while (places.length < letters.length) places.push([index, index + letter.length]);
  }
  return { letters, places };
}

/** Nothing, if the escape stands for a sign. */
const unescaped = (code: string): string => JSON.parse(`"${code}"`).replace(/[^\p{L}\p{N}\p{M}]/u, "");

function* indexesOf(part: string, text: string): Generator<number> {
  if (!part) return;
  for (let index = text.indexOf(part); index >= 0; index = text.indexOf(part, index + 1)) yield index;
}
