import { decodeNamedCharacterReference } from "decode-named-character-reference";
import type { Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { FOOTNOTE_HREF, type MarkdownToken } from "./blocks.ts";
import { CodeBlock } from "./code-block.tsx";
import { FormulaView } from "./formula-view.tsx";
import { groupsOf } from "./groups.ts";

const SAFE_PROTOCOL = /^(https?|ircs?|mailto|xmpp):$/;
const GROUP_ROWS = 32;

/** The lexer resolves numeric references, and leaves named ones to whatever reads its HTML. */
export const decode = (text: string): string =>
  text.replace(/&(\w+);/g, (reference, name: string) => decodeNamedCharacterReference(name) || reference);

/** As arguments and not as an array, since a token has no identity but its place. */
const inOrder = (nodes: ReactNode[]): ReactNode => createElement(Fragment, null, ...nodes);
/** A displayed formula ends its line by itself, so a break after it would be an empty line. */
const toElements = (tokens: Tokens.Generic[]): ReactNode =>
  inOrder(tokens.map((token, nth) => (token.type === "br" && tokens[nth - 1]?.isDisplayed ? null : toElement(token))));

/** Makes elements and never markup, so that nothing in a message can run. HTML is shown as text. */
export function toElement(given: Token): ReactNode {
  const token = given as MarkdownToken;
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens ? toElements(token.tokens) : decode(token.text);
    case "escape":
      return token.text;
    case "formula":
      return <FormulaView {...token} />;
    case "html":
      // A table's cell can break a line in no other way.
      if (/^<br\s*\/?>\s*$/i.test(token.text)) return <br />;
      return token.block ? <p className="whitespace-pre-wrap">{token.text.trimEnd()}</p> : token.text;
    case "br":
    case "hr":
      return createElement(token.type);
    case "blockquote":
    case "del":
    case "em":
    case "strong":
      return createElement(token.type, null, toElements(token.tokens));
    case "paragraph":
      return <p>{toElements(token.tokens)}</p>;
    case "heading":
      return createElement(`h${token.depth}`, null, toElements(token.tokens));
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      if (token.lang === "math") return <FormulaView type="formula" raw={token.text} text={token.text} isDisplayed />;
      return <CodeBlock source={token.text.replace(/\n$/, "")} language={token.lang?.split(/\s/)[0] || undefined} />;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{toRows(token.items)}</ol>
      ) : (
        <ul>{toRows(token.items)}</ul>
      );
    case "list_item":
      return <li>{toElements(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" aria-label="Done" checked={token.checked} disabled className="me-1.5" />;
    case "table":
      return <Table {...token} />;
    case "link":
      if (token.href === FOOTNOTE_HREF && token.text.startsWith("^")) return <sup>{token.text.slice(1)}</sup>;
      return token.autolink ? link(token.href, token.text) : link(decode(token.href), toElements(token.tokens));
    case "image":
      // Fetching it would tell its host that the conversation was read, and anything that the agent put in the URL.
      return link(decode(token.href), `Image: ${decode(token.text || token.href)}`);
    case "footnote":
      return (
        <p className="text-muted text-sm">
          <sup>{token.label}</sup> {toElements(token.tokens)}
        </p>
      );
  }
}

function link(href: string, children: ReactNode): ReactNode {
  const isSafe = URL.canParse(href, location.href) && SAFE_PROTOCOL.test(new URL(href, location.href).protocol);
  if (!href || href.startsWith("#") || !isSafe) return children;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** A list's item, or a table's cells. */
type Row = Tokens.ListItem | Tokens.TableCell[];

const toCell = ({ header, align, tokens }: Tokens.TableCell): ReactNode =>
  createElement(header ? "th" : "td", { style: { textAlign: align ?? undefined } }, toElements(tokens));
const toRow = (row: Row): ReactNode => (Array.isArray(row) ? <tr>{inOrder(row.map(toCell))}</tr> : toElement(row));

/** The parser keeps the rows that have settled, so a long list or table renders only its last group again. */
const RowGroup = memo(
  ({ rows }: { rows: Row[] }): ReactNode =>
    createElement(Array.isArray(rows[0]) ? "tbody" : Fragment, null, ...rows.map(toRow)),
  (before, now) => before.rows.length === now.rows.length && before.rows.every((row, nth) => row === now.rows[nth]),
);
const toRows = (rows: Row[]): ReactNode =>
  inOrder(groupsOf(GROUP_ROWS, rows).map((group) => createElement(RowGroup, { rows: group })));

function Table({ header, rows }: Tokens.Table): ReactNode {
  return (
    <div {...SCROLLABLE} className="overflow-x-auto">
      <table>
        <thead>{toRow(header)}</thead>
        {toRows(rows)}
      </table>
    </div>
  );
}
