// Where `*` and `~` are marks, and where they are text. Markdown's own rules turn 2*3*4 into 234.
import { type MarkedExtension, Tokenizer, type Tokens } from "marked";

/** Scripts that put spaces between words, where a mark inside one is seldom meant as emphasis. */
const LETTER = "a-z\\u00c0-\\u052f";
/** Each is the character before some emphasis, the emphasis itself and the character after it. */
const NOT_EMPHASIS = [
  // Products, as width*height*depth, or 3米*4米*5米.
  new RegExp(`^[${LETTER}\\d)]\\*[${LETTER}\\d(].*\\*[${LETTER}\\d(]$`, "is"),
  /^\S\*\d.*\*\d$/s,
  // Powers, as x**2 + y**2. With only letters around it, it is part of a word, as in **H**yper**T**ext.
  /^([\d)]\*\*[a-z\d(]|[a-z]\*\*[\d(]).*\*\*[a-z\d(]$/is,
  /^\w\*\*\w.* [-+*/=] .*\*\*\w$/s,
  // Patterns of paths, as src/*/test/*.ts or *.ts,*.js.
  /^\/\*+[/.]/,
  /^.\*\.\w.*[,;|]\*\.$/s,
  // Code, as COUNT(*) or __init__.
  /^\(\*\)/,
  /^.__[a-z]+__.$/s,
];
const TIMES = /(?<=\d)\*(?=\d)/g;
/** Chinese and Japanese put no space beside their punctuation, so next to a mark it has to count as a letter. */
const WIDE_PUNCTUATION = "[\\u2018-\\u201d\\u2026\\u3001-\\u301f\\uff01-\\uff65]";
const BEFORE_MARK = new RegExp(`${WIDE_PUNCTUATION}(?=[*~]+[\\p{L}\\p{N}])`, "gu");
const OPENS_ON_PUNCTUATION = new RegExp(`^[*~]+${WIDE_PUNCTUATION}`);

/** The lexer lets a mark open on punctuation only at the start of a word. */
const asPrevious = (source: string, previous?: string): string | undefined =>
  OPENS_ON_PUNCTUATION.test(source) ? "" : previous;

export const delimiters: MarkedExtension = {
  // The lexer looks for closing marks in this copy of the text.
  hooks: { emStrongMask: (source) => source.replace(TIMES, "a").replace(BEFORE_MARK, "a") },
  tokenizer: {
    emStrong(source, masked, previous) {
      // A star that the mask has hidden opens nothing either.
      if (masked.at(-source.length) !== source[0]) return undefined;
      const token = Tokenizer.prototype.emStrong.call(this, source, masked, asPrevious(source, previous));
      if (!token) return undefined;
      const inContext = (previous || " ") + token.raw + (source[token.raw.length] ?? " ");
      if (!NOT_EMPHASIS.some((pattern) => pattern.test(inContext))) return token;
      // All of the stars at once, or the second would open emphasis of its own.
      const stars = /^[*_]+/.exec(source)?.[0];
      return { type: "text", raw: stars, text: stars } as unknown as Tokens.Em;
    },
    // One tilde is a range, a home folder or "about".
    del(source, masked, previous) {
      if (!source.startsWith("~~")) return undefined;
      return Tokenizer.prototype.del.call(this, source, masked, asPrevious(source, previous));
    },
  },
};
