import { Lexer, type Links, Marked, type MarkedToken, type Token, type TokenizerExtension } from "marked";
import { delimiters } from "./delimiters.ts";
import { type Formula, formulas } from "./formulas.ts";

interface Footnote {
  type: "footnote";
  raw: string;
  label: string;
  tokens: Token[];
}
export type MarkdownToken = MarkedToken | Footnote | Formula;

/** Where a reference to a footnote leads. */
export const FOOTNOTE_HREF = "#footnote";
const FOOTNOTE = /^ {0,3}\[\^([^\]\s]+)\]:[ \t]*(.*(?:\n(?! {0,3}\[\^).+)*)/;

/** Left to itself, the lexer takes a short footnote for a link's definition, and its text is never shown. */
const footnotes: TokenizerExtension = {
  name: "footnote",
  level: "block",
  tokenizer(source): Footnote | undefined {
    const [raw, label = "", text = ""] = FOOTNOTE.exec(source) ?? [];
    if (!raw) return undefined;
    this.lexer.tokens.links[`^${label.toLowerCase()}`] = { href: FOOTNOTE_HREF, title: null };
    return { type: "footnote", raw, label, tokens: this.lexer.inline(text) };
  },
};
const OPTIONS = new Marked({ breaks: true, extensions: [footnotes, ...formulas] }, delimiters).defaults;

export interface Parsed {
  blocks: Token[];
  /** The definitions that reach from one block into another. */
  links: Links;
}
export type Mend = (unfinished: string) => string;

function lex(text: string, known: Links = {}): Parsed {
  const lexer = new Lexer(OPTIONS);
  const links = Object.assign(lexer.tokens.links, known);
  return { blocks: lexer.lex(text).filter(({ type }) => type !== "space"), links };
}

/** Parses Markdown into its top-level blocks. `mend` is for the last, and `known` has the definitions of an earlier text. */
export function parseBlocks(text: string, mend?: Mend, known?: Links): Parsed {
  const { blocks, links } = lex(text, known);
  const last = blocks.at(-1);
  if (!mend || !last || last.type === "code") return { blocks, links };
  const mended = mend(last.raw);
  return { blocks: mended === last.raw ? blocks : [...blocks.slice(0, -1), ...lex(mended, links).blocks], links };
}
