import type { Links, Token, Tokens } from "marked";
import { type Mend, type Parsed, parseBlocks } from "./blocks.ts";

/** Below this, parsing the end again costs less than settling it. */
const UNSETTLED_LENGTH = 1000;

type Rowed = Tokens.List | Tokens.Table;

/** The start of a text, which nothing that is added can change but a link's definition or a list's spacing. */
interface Settled {
  source: string;
  blocks: Token[];
  links: Links;
  /** The list or table that it ends inside, with its rows so far. */
  open?: Rowed;
  /** Stands in for `open` before the rest of the text. It has one row. */
  lead: string;
}

const NOTHING: Settled = { source: "", blocks: [], links: {}, lead: "" };

/** Parses a text as it streams, at a cost that follows what was added. Settled blocks and rows stay the same objects. */
export class GrowingText {
  #settled = NOTHING;

  parse(given: string, mend?: Mend): Parsed {
    // As the lexer does, so that its tokens can be found in the text.
    const text = given.replace(/\r\n?/g, "\n");
    if (!text.startsWith(this.#settled.source)) this.#settled = NOTHING;
    // Half a line can still turn out to be something else, as "-" does when it becomes "---".
    const lines = text.slice(0, text.lastIndexOf("\n") + 1);
    if (lines.length - this.#settled.source.length > UNSETTLED_LENGTH) this.#settled = settle(this.#settled, lines);
    return parseAfter(this.#settled, text, mend);
  }
}

function parseAfter({ source, blocks, links, open, lead }: Settled, text: string, mend?: Mend): Parsed {
  const rest = parseBlocks(lead + text.slice(source.length), mend, links);
  const first = open ? join(open, rest.blocks[0], lead) : rest.blocks[0];
  if (!source) return rest;
  if (!first || Object.keys(rest.links).length > Object.keys(links).length) return parseBlocks(text, mend);
  return { blocks: [...blocks, first, ...rest.blocks.slice(1)], links };
}

/** Gives nothing if the rows that are settled would now be drawn differently. */
function join(open: Rowed, next: Token | undefined, lead: string): Rowed | undefined {
  if (next?.type !== open.type) return undefined;
  const { raw, rows, items, loose } = next as Tokens.Generic;
  const joined = open.raw + raw.slice(lead.length);
  if (open.type === "table") return { ...open, raw: joined, rows: [...open.rows, ...rows.slice(1)] };
  return loose === open.loose ? { ...open, raw: joined, items: [...open.items, ...items.slice(1)] } : undefined;
}

/** Settles all but the last block, or the last row of a list or a table. */
function settle(before: Settled, lines: string): Settled {
  const { blocks, links } = parseAfter(before, lines);
  const last = blocks.pop() as Tokens.Generic | undefined;
  const [raw, text] = [last?.raw.trimEnd() ?? "", lines.trimEnd()];
  const { open, lead, rest } = cutBeforeLastRow(last, raw) ?? { lead: "", rest: raw };
  const source = text.slice(0, -rest.length);
  if (source.length <= before.source.length || !text.endsWith(rest)) return before;
  // A definition can still grow, and the lexer would hold on to its first form.
  if (Object.keys(parseBlocks(rest).links).length > 0) return before;
  return { source, blocks, links, lead, open: open && { ...open, raw: raw.slice(0, -rest.length) } };
}

function cutBeforeLastRow(block: Token | undefined, raw: string): { open?: Rowed; lead: string; rest: string } | null {
  const token = block as Rowed | undefined;
  if (token?.type === "table" && token.rows.length > 1) {
    const rest = raw.slice(raw.lastIndexOf("\n") + 1);
    return { open: { ...token, rows: token.rows.slice(0, -1) }, lead: `${raw.split("\n", 3).join("\n")}\n`, rest };
  }
  if (token?.type === "list" && token.items.length > 1) {
    const [previous, rest] = token.items.slice(-2).map((item) => item.raw.trimEnd()) as [string, string];
    return {
      open: { ...token, items: token.items.slice(0, -1) },
      lead: previous + (token.loose ? "\n\n" : "\n"),
      rest,
    };
  }
  return null;
}
