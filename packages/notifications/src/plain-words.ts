import { decodeHTMLStrict } from "entities";
import { Lexer, type MarkedToken, type Token } from "marked";

const INLINE = new Set(["text", "escape", "strong", "em", "del", "codespan", "link", "image", "html"]);

/** Markdown without its marks, for a lock screen. */
export function plainWords(markdown: string): string {
  return wordsOf(Lexer.lex(markdown));
}

function wordsOf(tokens: Token[]): string {
  let words = "";
  for (const token of tokens as MarkedToken[]) {
    // Taking the marks out of 2*3*4, or from around what is struck out, would change what it says.
    const isMeant = token.type === "del" || (/^(em|strong)$/.test(token.type) && /[A-Za-z\d]$/.test(words));
    words += (isMeant ? token.raw : wordsIn(token)) + (INLINE.has(token.type) ? "" : " ");
  }
  return words;
}

function wordsIn(token: MarkedToken): string {
  if (token.type === "list") return wordsOf(token.items);
  if (token.type === "table") {
    return [token.header, ...token.rows].flatMap((row) => row.map((cell) => wordsOf(cell.tokens))).join(" ");
  }
  if ("tokens" in token && token.tokens) return wordsOf(token.tokens);
  if (token.type === "text") return decodeHTMLStrict(token.text);
  return "text" in token ? token.text : "";
}
