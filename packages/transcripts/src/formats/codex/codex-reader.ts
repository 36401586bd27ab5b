import type { JsonObject } from "@rejoin/protocol";
import type { ConversationBuilder } from "../../read/conversation-builder.ts";
import { asCount, asObject, asText, isObject, textsOf } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { RecordReader } from "../format.ts";
import { CodexTools } from "./codex-tools.ts";
import { type Side, Twins } from "./twins.ts";

/** Its instructions, or text that is all one element with a snake_case name. If that was typed, an event will say so. */
const INJECTED = /^\s*(# AGENTS\.md instructions for|<(skill|[a-z]+(?:_[a-z]+)+)>[\s\S]*<\/\2>\s*$)/;
const IMAGE_WRAPPER = /^<\/?image( name=.*)?>$/;

interface State {
  meta: JsonObject | null;
  isWrapped: boolean;
  inherited: boolean;
  lastTotal: string;
  promptIsConfirmed: boolean;
}

export class CodexReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #twins: Twins;
  readonly #tools: CodexTools;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory) {
    const state = { meta: null, isWrapped: false, inherited: false, lastTotal: "", promptIsConfirmed: false };
    this.#state = memory.keep<State>("codex", state);
    this.#out = conversation;
    this.#twins = new Twins(memory);
    this.#tools = new CodexTools(conversation, this.#twins, memory);
  }

  beginFile(inherited: boolean): void {
    this.#state.inherited = inherited;
    this.#state.meta = null;
    this.#out.facts.name = "";
  }

  read(record: JsonObject): void {
    const payload = asObject(record.payload);
    this.#state.isWrapped ||= isObject(record.payload);
    this.#out.at(record.timestamp);
    if (record.type === "session_meta") this.#state.meta ??= payload;
    else if (record.type === "response_item") this.#item(payload);
    else if (record.type === "compacted") this.#out.compaction(asText(payload.message));
    else if (record.type === "event_msg" && payload.type === "token_count") this.#count(record, asObject(payload.info));
    else if (record.type === "event_msg")
      this.#event(asObject(payload.type === "item_completed" ? payload.item : payload));
    else if (!this.#state.isWrapped) this.#item(record);
  }

  #item(item: JsonObject): void {
    const texts = textsOf(item.content);
    if (item.type === "reasoning") this.#reasoning("item", [...textsOf(item.summary), ...texts]);
    else if (item.type === "agent_message") this.#out.context(`From ${asText(item.author)}`, texts.join("\n\n"));
    else if (item.type !== "message") this.#tools.readItem(item);
    else if (item.role === "assistant") this.#reply("item", texts.join(""));
    else if (item.role === "user") this.#userItem(item, texts);
    else this.#out.context("Instructions", texts.join("\n\n"));
  }

  #userItem(item: JsonObject, texts: string[]): void {
    const injected = texts.filter((text) => INJECTED.test(text));
    // The environment ends Codex's preamble, so an unconfirmed prompt just before it was part of that.
    if (this.#state.isWrapped && !this.#state.promptIsConfirmed && injected[0]?.includes("<environment_context>")) {
      this.#out.retractPrompt();
    }
    this.#out.context("Injected context", injected.join("\n\n"));
    this.#prompt("item", texts.filter((text) => !injected.includes(text) && !IMAGE_WRAPPER.test(text)).join("\n\n"));
    this.#tools.showImages("user", item.content);
  }

  #event(event: JsonObject): void {
    const out = this.#out;
    switch (event.type) {
      case "user_message":
      case "UserMessage":
        this.#prompt("event", asText(event.message) || textsOf(event.content).join("\n\n"));
        break;
      case "agent_message":
      case "AgentMessage":
        this.#reply("event", asText(event.message) || textsOf(event.content).join(""));
        break;
      case "agent_reasoning":
        this.#reasoning("event", [asText(event.text)]);
        break;
      case "Reasoning":
        this.#reasoning("event", [event.summary_text, event.raw_content].flat().map(asText));
        break;
      case "task_started":
        this.#twins.forget();
        break;
      case "turn_aborted":
        out.turns.end("cancelled");
        break;
      case "error":
        out.fail(asText(event.message) || "The request failed.");
        break;
      case "context_compacted":
        out.compaction("");
        break;
      case "thread_rolled_back":
        out.notice(`Rolled back: the last ${asCount(event.num_turns)} of the turns above were withdrawn.`);
        break;
      case "thread_name_updated":
        out.facts.name = asText(event.thread_name);
        break;
      default:
        this.#tools.readEvent(event);
    }
  }

  #prompt(side: Side, text: string): void {
    if (!text.trim()) return;
    const isNew = this.#twins.isNew(side, "prompt", text);
    // Early versions wrote an event for their own preamble too.
    if (isNew && !/^<(environment_context|user_instructions)>/.test(text)) this.#out.prompt(text);
    this.#state.promptIsConfirmed = side === "event" || !isNew;
  }

  #reply(side: Side, text: string): void {
    if (this.#twins.isNew(side, "reply", text)) this.#out.reply(text);
  }

  #reasoning(side: Side, texts: string[]): void {
    for (const text of texts) if (this.#twins.isNew(side, "reasoning", text)) this.#out.reasoning(text);
  }

  /** Each request's own figures, since a fork's running total starts from its parent's. */
  #count({ ordinal }: JsonObject, info: JsonObject): void {
    const total = JSON.stringify(Object.values(asObject(info.total_token_usage)).map(asCount));
    const last = asObject(info.last_token_usage);
    if (!info.last_token_usage || (info.total_token_usage && total === this.#state.lastTotal)) return;
    this.#state.lastTotal = total;
    const isCopied = typeof ordinal === "number" && ordinal < asCount(this.#state.meta?.subagent_history_start_ordinal);
    if (this.#state.inherited || isCopied) return;
    this.#out.turns.count("", { inputTokens: asCount(last.input_tokens), outputTokens: asCount(last.output_tokens) });
  }
}
