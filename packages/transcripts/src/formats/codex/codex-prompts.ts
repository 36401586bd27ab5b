import type { JsonObject } from "@rejoin/protocol";
import type { ConversationBuilder } from "../../read/conversation-builder.ts";
import { asBlocks, asObject, asText } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { Side, Twins } from "./twins.ts";

/** Its instructions, or text that is all one element with a snake_case name. */
const INJECTED = /^\s*(# AGENTS\.md instructions\b|<(skill|[a-z]+(?:_[a-z]+)+)[ >][\s\S]*<\/\2>\s*$)/;
/** Early versions wrote an event for their own preamble too. */
const PREAMBLE = /^<(environment_context|user_instructions)>/;
const IMAGE_WRAPPER = /^<\/?image( name=.*)?>$/;
/** An editor or the desktop app puts what is open in it above this heading. */
const REQUEST_HEADING = /\n## My request(?: for Codex)?:\s*/;
const SHELL_COMMAND =
  /^<user_shell_command>\n<command>\n([\s\S]*?)\n<\/command>\n<result>\nExit code: (-?\d+)\n(?:Duration: .*\n)?Output:\n([\s\S]*?)\n?<\/result>\n<\/user_shell_command>$/;

interface State {
  /** The model has been asked something, and has not yet replied. */
  isWorking: boolean;
  isReviewing: boolean;
  hasEvents: boolean;
  /** Shown as a prompt, with nothing yet to confirm that. */
  guessed: string;
}

/**
 * Tells what the person typed from the rest of what Codex gives the model in their name. Newer versions label each part
 * of a message. All write an event for a typed one, just before or after it. Until that comes, its form and place decide.
 */
export class CodexPrompts {
  readonly #out: ConversationBuilder;
  readonly #twins: Twins;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, twins: Twins, memory: ReaderMemory) {
    const state = { isWorking: false, isReviewing: false, hasEvents: false, guessed: "" };
    this.#state = memory.keep<State>("codex prompts", state);
    this.#out = conversation;
    this.#twins = twins;
  }

  setWorking(isWorking: boolean): void {
    this.#state.isWorking = isWorking && this.#state.hasEvents;
  }

  /** During a review, the prompts are Codex's own, to the reviewer. */
  setReviewing(isReviewing: boolean): void {
    this.#state.isReviewing = isReviewing;
  }

  readItem(item: JsonObject, mayRetract: boolean): void {
    const blocks = asBlocks(item.content);
    const kinds = asObject(item.internal_chat_message_metadata_passthrough).content_item_kinds;
    const parts = blocks
      .map(({ text }, index) => ({ text: asText(text), kind: Array.isArray(kinds) ? asText(kinds[index]) : "" }))
      .filter(({ text }) => text && !IMAGE_WRAPPER.test(text));
    const [typed, injected]: [string[], string[]] = [[], []];
    // What comes in the middle of the model's work is a warning or a reminder, unless an event says otherwise.
    const isAside = this.#state.isWorking && !blocks.some(({ image_url }) => image_url);
    for (const { text, kind } of parts) {
      const isLabelled = kind !== "" && kind !== "unknown";
      const isTyped = isLabelled
        ? kind.startsWith("user.")
        : this.#twins.awaitsItem("prompt", text) || !(isAside || INJECTED.test(text));
      (isTyped ? typed : injected).push(text);
    }

    // The environment ends Codex's preamble, so a guess just before it was part of that.
    if (mayRetract && injected[0]?.includes("<environment_context>")) this.#retractGuess();
    for (const text of injected) this.#injected(text);
    this.#prompt("item", typed.join("\n\n"));
  }

  readEvent(text: string): void {
    if (PREAMBLE.test(text) || this.#state.isReviewing) return;
    this.#state.hasEvents = true;
    if (text.trim()) this.#out.retract((last) => last.kind === "context" && last.text === text);
    this.#prompt("event", text);
  }

  #retractGuess(): void {
    const { guessed } = this.#state;
    if (guessed && this.#out.retract(({ role, text }) => role === "user" && text === guessed)) this.#injected(guessed);
  }

  #injected(text: string): void {
    const [, command, exitCode, output = ""] = SHELL_COMMAND.exec(text) ?? [];
    if (command === undefined) this.#out.context("Injected context", text);
    else {
      this.#out.command(`! ${command}`);
      this.#out.commandOutput(output, Number(exitCode));
    }
  }

  #prompt(side: Side, text: string): void {
    if (!text.trim()) return;
    const isNew = this.#twins.isNew(side, "prompt", text);
    const isConfirmed = side === "event" || !isNew;
    this.#state.guessed = isConfirmed ? "" : text;
    // After an event, its item is still to come.
    this.#state.isWorking = !isNew;
    if (!isNew) return;
    // A review that was killed has no end.
    this.#state.isReviewing = false;
    const heading = REQUEST_HEADING.exec(text);
    const words = heading ? text.slice(heading.index + heading[0].length).trimEnd() : text;
    if (words) this.#out.prompt(words);
    else this.#out.turns.begin();
    if (heading) this.#out.context("Injected context", text.slice(0, heading.index).trim());
  }
}
