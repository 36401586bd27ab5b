import { Lexer } from "marked";
import remend from "remend";

/** A reference link or a footnote, which reaches from one block into another. */
const DEFINITION = /^ {0,3}\[[^\]\n]+\]:/m;

/** Splits Markdown into its top-level blocks, so that while it streams only the last is rendered again. */
export function splitBlocks(text: string, streaming: boolean): string[] {
  const tokens = Lexer.lex(text).filter(({ type }) => type !== "space");
  const linked = tokens.some(({ type, raw }) => type !== "code" && DEFINITION.test(raw));
  const blocks = linked ? [text] : tokens.map(({ raw }) => raw);
  const last = blocks.at(-1);
  // Closes emphasis and the like that is still open, which would otherwise show as punctuation until it ends.
  return streaming && last ? blocks.with(-1, remend(last, { linkMode: "text-only" })) : blocks;
}
