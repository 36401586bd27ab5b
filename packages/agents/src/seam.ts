import { joinContinued, type Message } from "@rejoin/protocol";
import type { AgentEvent } from "./agent.ts";

const LAST_WORDS_LENGTH = 30;
/** A shorter match can be chance, and a longer one would hold the reply back too long. */
const REPETITION_LENGTH = { least: 12, most: 1000 };
const TABLE_HEADER = /^\|.*\n\|[ :|-]+\n/;

type Delta = AgentEvent & { type: "delta" };

/**
 * Makes a continuation fit the text that was cut off, so that the two read as one.
 *
 * A chat model drops the space at the start of a reply. So it is asked to begin with its last words, which are then
 * taken off again. So is a code block's fence or a table's header, which it is apt to repeat unasked.
 */
export class Seam {
  readonly #before: string;
  readonly #continues: string | undefined;
  /** The reply's first text, and what is held of it for as long as that might be a repetition. */
  #first: { key: Delta["key"]; held: string | null } | null = null;
  #isOver: boolean;

  constructor(answerSoFar: Message[]) {
    const cutOff = joinContinued(answerSoFar).findLast(({ message }) => message.kind === "text");
    this.#before = cutOff?.message.text ?? "";
    this.#continues = cutOff?.parts.at(-1)?.id;
    this.#isOver = this.#before.trim() === "";
  }

  /** What follows could not be read apart from what came before. */
  get isInBlock(): boolean {
    return openFence(this.#before) !== "" || endsInTable(this.#before);
  }

  get instruction(): string {
    return (
      "Your answer was cut off. Continue it, with no remark, and do not open a code block or a table again. " +
      `Begin by repeating only these last words of it:\n\n${lastWords(this.#before)}`
    );
  }

  /** What is to be stored in an event's place. */
  mend(event: AgentEvent): AgentEvent[] {
    const isAside = event.type === "notice" || event.type === "note";
    if (this.#isOver || isAside || (event.type === "delta" && event.kind !== "text" && !this.#first)) {
      return [event];
    }
    if (event.type !== "delta" || event.kind !== "text") return [...this.flush(), event];
    this.#first ??= { key: event.key, held: "" };
    if (event.key !== this.#first.key) return [...this.flush(), event];
    if (this.#first.held === null) return [this.#delta(event.text)];
    const start = this.#first.held + event.text;
    const rest = withoutRepetition(this.#before, start, false);
    this.#first.held = rest === null ? start : null;
    return [this.#delta(rest ?? "")];
  }

  /** Ends the continuation, with whatever is still held. */
  flush(): AgentEvent[] {
    const held = !this.#isOver && this.#first?.held;
    this.#isOver = true;
    return held ? [this.#delta(withoutRepetition(this.#before, held, true) ?? "")] : [];
  }

  #delta(text: string): AgentEvent {
    return { type: "delta", kind: "text", text, key: this.#first?.key, continues: this.#continues };
  }
}

/** Null while it is too early to tell. */
function withoutRepetition(before: string, start: string, isWhole: boolean): string | null {
  const reopening = reopeningIn(start.trimStart(), before);
  if (reopening === null && !isWhole) return null;
  const rest = reopening ? start.trimStart().slice(reopening.length) : start;
  const trimmed = rest.trimStart();
  const endings = endingsOf(before);
  if (!isWhole && endings.some((one) => one !== trimmed && one.startsWith(trimmed))) return null;
  const repeated = endings.find((one) => trimmed.startsWith(one));
  return repeated ? trimmed.slice(repeated.length) : rest;
}

/** The lines with which a reply opens again the block that it is in. Empty if it does not, and null if it yet may. */
function reopeningIn(start: string, before: string): string | null {
  const fence = openFence(before);
  const [line = "", ...later] = start.split("\n");
  if (fence && (line.startsWith(fence) || fence.startsWith(start))) {
    if (later.length === 0) return null;
    // At the start of a line, a bare fence closes the block.
    return /^[`~]+\s*$/.test(line) && before.endsWith("\n") ? "" : `${line}\n`;
  }
  if (fence || !endsInTable(before) || !/^(\||$)/.test(start)) return "";
  if (later.length < 2) return null;
  const header = TABLE_HEADER.exec(start)?.[0] ?? "";
  // After a whole row, the header's line break is the one that the next row needs.
  return before.endsWith("|") ? header.trimEnd() : header;
}

/** The marks that opened the code block in which the text ends, if it does. */
export function openFence(text: string): string {
  let fence = "";
  for (const [, marks = "", info] of text.matchAll(/^[ \t]*(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!fence) fence = marks;
    else if (!info?.trim() && marks.startsWith(fence)) fence = "";
  }
  return fence;
}

const endsInTable = (text: string): boolean => new RegExp(TABLE_HEADER, "m").test(text.split("\n\n").at(-1) ?? "");

/** The words that were asked for, and then any more or fewer that a model may repeat instead. */
function endingsOf(text: string): string[] {
  const lastLine = text.slice(text.trimEnd().lastIndexOf("\n") + 1).trimStart();
  // A line such as `}` may well be followed by its like.
  const isTelling = (one: string): boolean =>
    one.length >= REPETITION_LENGTH.least || (one === lastLine && /\w/.test(one));
  return [lastWords(text), ...fromEachWord(text).filter(isTelling)];
}

function lastWords(text: string): string {
  const words = fromEachWord(text).findLast((one) => one.trimEnd().length >= LAST_WORDS_LENGTH) ?? text.trimStart();
  // Some languages have no spaces.
  return words.length > 3 * LAST_WORDS_LENGTH ? text.slice(-LAST_WORDS_LENGTH).trimStart() : words;
}

/** The text's endings, the longest first. */
function fromEachWord(text: string): string[] {
  const tail = text.slice(-REPETITION_LENGTH.most);
  return Array.from(tail.matchAll(/\S+/g), ({ index }) => tail.slice(index));
}
