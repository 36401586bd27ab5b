import type { Token } from "marked";
import { type MarkdownToken, parseBlocks } from "./blocks.ts";
import { decode } from "./elements.tsx";

/** About half a minute of speech. The rest is in the transcript. */
const SPOKEN_LENGTH = 500;
const INLINE = new Set(["text", "escape", "strong", "em", "del", "codespan", "link", "image"]);

/** The start of some Markdown, without the punctuation that a screen reader would spell out. */
export function spokenStart(text: string): string {
  const isCut = text.length > SPOKEN_LENGTH;
  const start = isCut
    ? text
        .slice(0, SPOKEN_LENGTH)
        .replace(/\s\S*$/, "")
        .toWellFormed()
    : text;
  return oneLineOf(parseBlocks(start).blocks) + (isCut ? "… It goes on." : "");
}

/** Its prose alone, unless it has none. */
export function plainWordsOf(text: string): string {
  const { blocks } = parseBlocks(text);
  return oneLineOf(blocks.filter(({ type }) => !["code", "table", "formula"].includes(type))) || oneLineOf(blocks);
}

const oneLineOf = (blocks: Token[]): string =>
  wordsOf(blocks)
    .replace(/<br\s*\/?>/gi, " ")
    .replace(/\s+/g, " ")
    .trim();

function wordsOf(tokens: Token[]): string {
  return tokens.map((token) => wordsIn(token as MarkdownToken) + (INLINE.has(token.type) ? "" : " ")).join("");
}

function wordsIn(token: MarkdownToken): string {
  if (token.type === "code") return "A block of code.";
  if (token.type === "formula" && token.isDisplayed) return "(a formula)";
  if (token.type === "table") return "A table.";
  if (token.type === "list") return wordsOf(token.items);
  if ("tokens" in token && token.tokens) return wordsOf(token.tokens);
  return "text" in token ? decode(token.text) : "";
}
