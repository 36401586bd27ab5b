import type { Message } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";

const LAST_WORDS_LENGTH = 30;
/** A shorter match can be chance, and a longer one would hold the reply back too long. */
const REPETITION_LENGTH = { least: 12, most: 1000 };

/**
 * Makes a continuation fit the text that was cut off, so that the two read as one.
 *
 * A chat model drops the space at the start of a reply. So it is asked to begin with its last words, which are then
 * taken off again. So is a code block's fence or a table's header, which it is apt to repeat unasked.
 */
export class Seam {
  readonly #before: string;
  readonly #continues: string | undefined;
  /** The start of the reply, for as long as it might be a repetition. */
  #held: string | null;
  hasText: boolean;

  constructor(answerSoFar: Pick<Message, "id" | "kind" | "text">[]) {
    const parts = answerSoFar.filter(({ kind }) => kind === "text");
    this.#before = parts.map(({ text }) => text).join("");
    this.#continues = parts.at(-1)?.id;
    this.hasText = this.#before.trim() !== "";
    this.#held = this.hasText ? "" : null;
  }

  get instruction(): string {
    return (
      "Your answer was cut off. Continue it, with no remark, and do not open a code block or a table again. " +
      `Begin by repeating only these last words of it:\n\n${lastWords(this.#before)}`
    );
  }

  push(text: string): AgentEvent {
    this.hasText ||= text.trim() !== "";
    if (this.#held === null) return this.#delta(text);
    const start = this.#held + text;
    const rest = withoutRepetition(this.#before, start, false);
    this.#held = rest === null ? start : null;
    return this.#delta(rest ?? "");
  }

  flush(): AgentEvent {
    return this.#delta((this.#held && withoutRepetition(this.#before, this.#held, true)) ?? "");
  }

  #delta(text: string): AgentEvent {
    return { type: "delta", kind: "text", text, continues: this.#continues };
  }
}

/** Null while it is too early to tell. */
function withoutRepetition(before: string, start: string, isWhole: boolean): string | null {
  let rest = start;
  for (const candidates of [openingsOf(before), endingsOf(before)]) {
    const trimmed = rest.trimStart();
    if (!isWhole && candidates.some((one) => one !== trimmed && one.startsWith(trimmed))) return null;
    const repeated = candidates.find((one) => trimmed.startsWith(one));
    if (repeated) rest = trimmed.slice(repeated.length);
  }
  return rest;
}

/** What began the code block or the table that the text ends in. */
function openingsOf(text: string): string[] {
  let fence = "";
  for (const [line, marks = "", info] of text.matchAll(/^[ \t]*(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!fence) fence = line.trim();
    else if (!info?.trim() && marks.startsWith(/^(.)\1*/.exec(fence)?.[0] ?? "")) fence = "";
  }
  // At the start of a line, a bare fence is as likely to close the block.
  if (fence) return /^[`~]+$/.test(fence) && text.endsWith("\n") ? [] : [`${fence}\n`];
  const header = /^\|.*\n\|[ :|-]+(?=\n)/m.exec(text.split("\n\n").at(-1) ?? "")?.[0];
  // After a whole row, the header's line break is the one that the next row needs.
  return header ? [text.endsWith("|") ? header : `${header}\n`] : [];
}

/** The words that were asked for, and then any more or fewer that a model may repeat instead. */
function endingsOf(text: string): string[] {
  const tail = text.slice(-REPETITION_LENGTH.most);
  const fromEachWord = Array.from(tail.matchAll(/\S+/g), ({ index }) => tail.slice(index));
  return [lastWords(text), ...fromEachWord.filter(({ length }) => length >= REPETITION_LENGTH.least)];
}

function lastWords(text: string): string {
  const line = text.slice(text.trimEnd().lastIndexOf("\n") + 1).trimStart();
  const from = line.trimEnd().length - LAST_WORDS_LENGTH;
  if (from <= 0) return line;
  // Some languages have no spaces.
  const space = line.lastIndexOf(" ", from);
  return line.slice(space > from - LAST_WORDS_LENGTH && space >= 0 ? space + 1 : from);
}
