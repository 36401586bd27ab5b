// Where `$` and `\(` begin mathematics, and where they are text.
import type { TokenizerExtension } from "marked";

export interface Formula {
  type: "formula";
  raw: string;
  /** In TeX. */
  text: string;
  isDisplayed: boolean;
}

/** By itself, where a line that begins with "-" or "=" would otherwise be Markdown. It has no empty line. */
const BLOCK = /^ {0,3}(?:\$\$((?:[^$\n]|\n(?!\n))+)\$\$|\\\[[ \t]*\n((?:.+\n)+?)[ \t]*\\\])[ \t]*(?:\n|$)/;
/** A price guide's `($$)`, a shell's `$$` and an escaped `\[1\]` stay text, by their spaces or their lack of TeX. */
const DISPLAYED =
  /^(?:\$\$((?=[^\s)]|[^$]*[=^_\\\n])[^$`]+)\$\$(?![\w$])|\\\[((?= |[^\]]*(?:[=^\n]|\\[a-z]))[^`]{1,2000}?)\\\])/;
/** Where words have no spaces between them, a price runs on to the next `$`. */
const PRICE = /^\$\d[^$]*[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]/;
/** Prices and a shell's variables stay text: a formula has no space inside either `$`, and no letter or digit outside. */
const INLINE = /^(?:\$([^\s$`](?:[^$`\n]*[^\s$`\\/:,(-])?)\$(?![\w{$])|\\\(([^`\n]{1,2000}?)\\\))/;
const OPENING = /(?<![\w$\\])\$|\\[([]/;

function read(pattern: RegExp, source: string, isDisplayed: boolean): Formula | undefined {
  const [raw, inDollars, inBrackets] = pattern.exec(source) ?? [];
  return raw ? { type: "formula", raw, text: (inDollars ?? inBrackets ?? "").trim(), isDisplayed } : undefined;
}

export const formulas: TokenizerExtension[] = [
  { name: "formula", level: "block", tokenizer: (source) => read(BLOCK, source, true) },
  {
    name: "formula",
    level: "inline",
    start: (source) => OPENING.exec(source)?.index,
    tokenizer(source, before) {
      if (source[0] === "$" && /[\w$]$/.test(before.at(-1)?.raw.slice(-1) ?? "")) return undefined;
      if (PRICE.test(source)) return undefined;
      return read(DISPLAYED, source, true) ?? read(INLINE, source, false);
    },
  },
];
