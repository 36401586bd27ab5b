import type { Message } from "@rejoin/protocol";
import type { AgentEvent } from "../agent.ts";
import { openFence } from "../seam.ts";

const OPEN = "<think>";
const CLOSE = "</think>";
const UNQUOTED_CLOSE = /(?<!`)<\/think>/;
const CLOSE_ON_ITS_OWN_LINE = /(?<=^|\n)<\/think>\r?\n/g;

type State =
  /** Nothing but white space, and perhaps the start of the opening tag. */
  | { name: "opening"; held: string }
  /** `held` may be the start of the closing tag. */
  | { name: "thinking"; held: string; isBlank: boolean }
  /** Shown as the answer, though a closing tag may yet say that it was thought. */
  | { name: "unsure"; shown: string }
  | { name: "answering"; isBlank: boolean };

const delta = (kind: "text" | "reasoning", text: string): AgentEvent[] => (text ? [{ type: "delta", kind, text }] : []);

/**
 * Takes the reasoning out of a reply that has it between `<think>` tags.
 *
 * Only a block at the very start counts. The AI SDK's `extractReasoningMiddleware` takes a tag from anywhere, even a
 * code block, drops a last `<` that might have begun one, and must be told beforehand if a reply begins inside a block.
 */
export class ThinkTags {
  /** The answer that this reply continues, which can have left a code block open. */
  readonly #before: string;
  #state: State = { name: "opening", held: "" };
  #hasSeparateReasoning = false;

  constructor(answerSoFar: Message[]) {
    this.#before = answerSoFar.map(({ kind, text }) => (kind === "text" ? text : "")).join("");
  }

  /** An endpoint that sends reasoning in a field of its own does not begin its text inside a block. */
  noteSeparateReasoning(): void {
    this.#hasSeparateReasoning = true;
  }

  split(text: string): AgentEvent[] {
    const state = this.#state;
    switch (state.name) {
      case "opening":
        return this.#open(state.held + text);
      case "thinking":
        return this.#think(state.held + text, state.isBlank);
      case "unsure":
        return this.#watch(state.shown, text);
      case "answering":
        return this.#answer(text, state.isBlank);
    }
  }

  /** What is still held when the reply ends. */
  flush(): AgentEvent[] {
    const state = this.#state;
    if (state.name === "unsure") return state.shown.endsWith(CLOSE) ? (this.#reconsider(state.shown, "\n") ?? []) : [];
    if (state.name === "answering") return [];
    return delta(state.name === "opening" ? "text" : "reasoning", state.held);
  }

  #open(held: string): AgentEvent[] {
    const start = held.trimStart();
    if (start.startsWith(OPEN)) return this.#think(start.slice(OPEN.length), true);
    if (start.startsWith(CLOSE)) return this.#answer(start.slice(CLOSE.length), true);
    if (!OPEN.startsWith(start) && !CLOSE.startsWith(start)) return this.#watch("", held);
    this.#state = { name: "opening", held };
    return [];
  }

  #think(text: string, isBlank: boolean): AgentEvent[] {
    const rest = isBlank ? text.trimStart() : text;
    const end = rest.search(UNQUOTED_CLOSE);
    if (end >= 0)
      return [...delta("reasoning", rest.slice(0, end)), ...this.#answer(rest.slice(end + CLOSE.length), true)];
    const held = unfinishedClose(rest);
    const thought = rest.slice(0, rest.length - held.length);
    this.#state = { name: "thinking", held, isBlank: isBlank && !thought };
    return delta("reasoning", thought);
  }

  #watch(shown: string, text: string): AgentEvent[] {
    if (this.#hasSeparateReasoning) return this.#answer(text, false);
    this.#state = { name: "unsure", shown: shown + text };
    return (text.includes("\n") && this.#reconsider(shown, text)) || delta("text", text);
  }

  /** Some chat templates put the opening tag in the prompt, so the reply has only the closing one. */
  #reconsider(shown: string, text: string): AgentEvent[] | null {
    const reply = shown + text;
    const lastLine = shown.lastIndexOf("\n") + 1;
    for (const match of reply.slice(lastLine).matchAll(CLOSE_ON_ITS_OWN_LINE)) {
      const thought = reply.slice(0, lastLine + match.index);
      const isQuoted = (this.#before + thought).includes(OPEN) || openFence(this.#before + thought) !== "";
      if (isQuoted) continue;
      const answer = reply.slice(thought.length + CLOSE.length);
      return [{ type: "retract" }, ...delta("reasoning", thought.trim()), ...this.#answer(answer, true)];
    }
    return null;
  }

  /** The blank lines after a closing tag are no part of the answer. */
  #answer(text: string, isBlank: boolean): AgentEvent[] {
    const rest = isBlank ? text.trimStart() : text;
    this.#state = { name: "answering", isBlank: isBlank && !rest };
    return delta("text", rest);
  }
}

/** The end of a text, if that may become the closing tag, with any backtick that would quote it. */
function unfinishedClose(text: string): string {
  const at = text.lastIndexOf("<");
  const start = at >= 0 && CLOSE.startsWith(text.slice(at)) ? at : text.length;
  return text.slice(text[start - 1] === "`" ? start - 1 : start);
}
