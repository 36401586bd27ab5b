import { posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import type { ConversationBuilder } from "../../read/conversation-builder.ts";
import { asCount, asObject, asText, isObject, parseObject, textsOf } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { RecordReader } from "../format.ts";
import { CodexPrompts } from "./codex-prompts.ts";
import { CodexTools } from "./codex-tools.ts";
import { CopiedHistory } from "./copied-history.ts";
import { eventOf } from "./events.ts";
import { type Side, Twins } from "./twins.ts";

// Markup in a reply that is meant for Codex, which shows the plan by itself and hides the citation.
const PLAN = /^<proposed_plan>\s*\n([\s\S]*?)^<\/proposed_plan>[ \t]*\n?/gm;
const CITATION = /<oai-mem-citation>[\s\S]*?<\/oai-mem-citation>\s*$/;

interface State {
  isWrapped: boolean;
  inherited: boolean;
  lastTotal: string;
  /** The next `token_count` restates a `token_usage_record`. */
  isCounted: boolean;
}

export class CodexReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #isSubagent: boolean;
  readonly #twins: Twins;
  readonly #tools: CodexTools;
  readonly #prompts: CodexPrompts;
  readonly #copy: CopiedHistory;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory, isSubagent: boolean) {
    this.#state = memory.keep<State>("codex", { isWrapped: false, inherited: false, lastTotal: "", isCounted: false });
    this.#out = conversation;
    this.#isSubagent = isSubagent;
    this.#twins = new Twins(memory);
    this.#tools = new CodexTools(conversation, this.#twins);
    this.#prompts = new CodexPrompts(conversation, this.#twins, memory);
    this.#copy = new CopiedHistory(memory);
  }

  beginFile(inherited: boolean): void {
    this.#state.inherited = inherited;
    this.#copy.beginFile();
    this.#out.facts.name = "";
  }

  read(record: JsonObject): void {
    const payload = asObject(record.payload);
    this.#state.isWrapped ||= isObject(record.payload);
    this.#out.at(record.timestamp);
    this.#followCopy(record, payload);
    if (record.type === "response_item") this.#item(payload);
    else if (record.type === "event_msg") this.#event(eventOf(payload));
    else if (record.type === "session_meta") this.#out.facts.name ||= posix.basename(asText(payload.agent_path));
    else if (record.type === "compacted") this.#compacted(asText(payload.message));
    else if (record.type === "token_usage_record") this.#countRecord(payload);
    else if (!this.#state.isWrapped) this.#item(record);
  }

  #followCopy(record: JsonObject, payload: JsonObject): void {
    const wasCopying = this.#copy.isCopying;
    this.#copy.read(record, payload);
    if (!wasCopying || this.#copy.isCopying || !this.#out.facts.hasSubstance) return;
    this.#out.note("The history above was copied from the thread that this one came from.");
    if (this.#isSubagent) this.#out.forgetTitle();
  }

  #item(item: JsonObject): void {
    const texts = textsOf(item.content);
    if (item.type === "reasoning") this.#reasoning("item", [...textsOf(item.summary), ...texts]);
    else if (item.type === "agent_message") this.#out.context(`From ${asText(item.author)}`, texts.join("\n\n"));
    else if (item.type !== "message") {
      if (item.call_id) this.#prompts.setWorking(true);
      this.#tools.readItem(item);
    } else if (item.role === "assistant") this.#reply("item", texts.join(""));
    else if (item.role !== "user") this.#out.context("Instructions", texts.join("\n\n"));
    else {
      this.#prompts.readItem(item, this.#state.isWrapped);
      this.#tools.showImages("user", item.content);
    }
  }

  #event(event: JsonObject): void {
    const out = this.#out;
    switch (event.type) {
      case "token_count":
        this.#countEvent(asObject(event.info));
        break;
      case "user_message":
        this.#prompts.readEvent(asText(event.message) || textsOf(event.content).join("\n\n"));
        break;
      case "agent_message":
        this.#reply("event", asText(event.message) || textsOf(event.content).join(""));
        break;
      case "agent_reasoning":
      case "agent_reasoning_raw_content":
        this.#reasoning("event", [event.text, event.summary_text, event.raw_content].flat().map(asText));
        break;
      case "Plan":
        this.#plan("event", asText(event.text));
        break;
      case "entered_review_mode":
        out.command(`/review ${asText(event.user_facing_hint)}`.trim());
        this.#prompts.setReviewing(true);
        break;
      case "exited_review_mode":
        this.#prompts.setReviewing(false);
        break;
      case "task_started":
        out.calls.abandon();
        out.turns.name(asText(event.turn_id));
        this.#twins.forget();
        this.#prompts.setWorking(false);
        break;
      case "task_complete":
        if (event.error) this.#fail(asObject(event.error));
        else out.turns.end();
        break;
      case "turn_aborted":
        out.turns.end("cancelled");
        this.#prompts.setWorking(false);
        break;
      case "error":
        this.#fail(event);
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

  /** Its message can be the provider's whole answer. */
  #fail({ message }: JsonObject): void {
    const cause = asText(asObject(parseObject(asText(message))?.error).message) || asText(message);
    this.#out.fail(cause || "The request failed.");
    this.#prompts.setWorking(false);
  }

  /** A summary that the model wrote was recorded as a reply first. */
  #compacted(summary: string): void {
    this.#out.retract(
      ({ role, kind, text }) => role === "assistant" && kind === "text" && summary.endsWith(`\n${text}`),
    );
    this.#out.compaction(summary);
  }

  #reply(side: Side, text: string): void {
    const words = text.replace(PLAN, "").replace(CITATION, "");
    for (const [, plan = ""] of text.matchAll(PLAN)) this.#plan(side, plan);
    if (this.#twins.isNew(side, "reply", words)) this.#out.reply(words);
    this.#prompts.setWorking(false);
  }

  #plan(side: Side, text: string): void {
    if (!this.#twins.isNew(side, "plan", text)) return;
    this.#out.note("Proposed plan");
    this.#out.reply(text);
  }

  #reasoning(side: Side, texts: string[]): void {
    for (const text of texts) if (text && this.#twins.isNew(side, "reasoning", text)) this.#out.reasoning(text);
  }

  /** It is written as soon as the model has answered. The event waits for the tools, and so can be lost. */
  #countRecord({ usage }: JsonObject): void {
    this.#state.isCounted = isObject(usage);
    this.#count(asObject(usage));
  }

  /** Each request's own figures, since a fork's running total starts from its parent's. */
  #countEvent(info: JsonObject): void {
    const state = this.#state;
    const { input_tokens, output_tokens, total_tokens } = asObject(info.total_token_usage);
    const total = `${asCount(input_tokens)} ${asCount(output_tokens)} ${asCount(total_tokens)}`;
    if (!info.last_token_usage || (info.total_token_usage && total === state.lastTotal)) return;
    state.lastTotal = total;
    if (!state.isCounted) this.#count(asObject(info.last_token_usage));
    state.isCounted = false;
  }

  #count({ input_tokens, cached_input_tokens, output_tokens }: JsonObject): void {
    if (this.#state.inherited || this.#copy.isCopying) return;
    this.#out.turns.count("", {
      inputTokens: asCount(input_tokens),
      cachedTokens: asCount(cached_input_tokens),
      outputTokens: asCount(output_tokens),
    });
  }
}
