/** What can stand between two of a hit's letters in the page: punctuation, JSON's escapes and a terminal's colours. */
const GAP = String.raw`(?:\\[nrt]|\x1b\[[\d;]*m|[^\p{L}\p{N}]){0,200}?`;
const LETTER = /[\p{L}\p{N}]/gu;
/** No snippet is longer than this, but the text in an address can be. */
const MAX_HIT_LENGTH = 200;

/** Where a hit is in the text that is shown, which may lack its Markdown or have other spaces. */
export function locate(sought: string, shown: string): [start: number, end: number] | null {
  const hit = sought.slice(0, MAX_HIT_LENGTH);
  const exact = hit.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const letters = hit.match(LETTER)?.map((letter) => `(?:${letter}|${letter.normalize("NFD")})`) ?? [exact];
  // The start of a word is preferred, so that "log" is not marked in "catalogue".
  for (const before of ["(?<![a-zA-Z])", ""]) {
    for (const pattern of [exact, letters.join(GAP)]) {
      const match = new RegExp(before + pattern, "u").exec(shown);
      if (match) return [match.index, match.index + match[0].length];
    }
  }
  return null;
}
