import { stripVTControlCharacters } from "node:util";
import type { JsonObject, Role, Usage } from "@rejoin/protocol";
import type { ConversationBuilder } from "../../read/conversation-builder.ts";
import { asBlocks, asCount, asObject, asObjects, asText, textsOf } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { RecordReader } from "../format.ts";
import { ClaudeTools } from "./claude-tools.ts";
import { LineTree } from "./line-tree.ts";
import { type Author, authorOf, classifyUserText } from "./user-text.ts";

/** What Claude Code has the model seem to say, where a conversation needs an answer and has none. */
const FILLER = "No response requested.";
const NOTICES: unknown[] = ["informational", "model_fallback", "model_refusal_fallback", "model_refusal_no_fallback"];

interface State {
  titles: { custom: string; generated: string; summary: string };
  /** By leaf. A summary often describes another file, so it counts only once its leaf turns up in this one. */
  summaries: Map<string, string>;
  worktree: JsonObject;
  inherited: boolean;
  /** The session that this one is a copy of. */
  original: string;
  isOriginalShown: boolean;
}

export class ClaudeReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #isSubagent: boolean;
  readonly #tree: LineTree;
  readonly #tools: ClaudeTools;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory, isSubagent: boolean) {
    this.#state = memory.keep<State>("claude", {
      titles: { custom: "", generated: "", summary: "" },
      summaries: new Map(),
      worktree: {},
      inherited: false,
      original: "",
      isOriginalShown: false,
    });
    this.#tools = new ClaudeTools(conversation, memory);
    this.#out = conversation;
    this.#tree = new LineTree(memory);
    this.#isSubagent = isSubagent;
  }

  beginFile(inherited: boolean): void {
    this.#state.inherited = inherited;
  }

  read(line: JsonObject): void {
    const state = this.#state;
    const place = this.#tree.add(line);
    const source = state.inherited ? asText(line.sessionId) : sourceOf(line);
    state.original ||= source;
    if (place !== "repeat") {
      if (place === "orphan") this.#out.note("A line before this is missing from the transcript.");
      this.#out.at(line.timestamp);
      if (line.uuid && !state.inherited) this.#linkToOriginal();
      this.#show(line);
      this.#readTitle(line);
    }
    // The session that made a request has counted it.
    const isCopied = state.inherited || source !== "" || (place === "repeat" && state.original !== "");
    const message = asObject(line.message);
    if (line.type === "assistant" && !isCopied) {
      this.#out.turns.count(asText(message.id) || asText(line.uuid), usageOf(asObject(message.usage)));
    }
    this.#readMove(line);
  }

  #linkToOriginal(): void {
    const state = this.#state;
    if (!state.original || state.isOriginalShown || this.#isSubagent) return;
    state.isOriginalShown = true;
    this.#out.link("This session began as a copy of another.", state.original);
  }

  /** Leaving a worktree is a state with no session, which leads back to where it was entered from. */
  #readMove({ type, relocatedCwd, worktreeSession }: JsonObject): void {
    const { facts } = this.#out;
    if (type === "relocated") facts.movedTo = asText(relocatedCwd) || facts.movedTo;
    if (type !== "worktree-state") return;
    const { worktreePath, originalCwd } = this.#state.worktree;
    this.#state.worktree = asObject(worktreeSession);
    if (asText(this.#state.worktree.worktreePath)) facts.movedTo = asText(this.#state.worktree.worktreePath);
    else if (facts.movedTo === worktreePath) facts.movedTo = asText(originalCwd) || null;
  }

  #show(line: JsonObject): void {
    const { content } = asObject(line.message);
    const progress = asObject(line.data);
    if (line.type === "user") this.#user(line, asBlocks(content));
    else if (line.isApiErrorMessage === true) this.#out.fail(textsOf(content).join("\n") || "The request failed.");
    else if (line.type === "assistant") this.#assistant(line, asBlocks(content));
    else if (line.type === "system") this.#system(line);
    else if (line.type === "attachment") this.#attachment(line, asObject(line.attachment));
    else if (line.type === "continued-in") {
      this.#out.link("This session went on in another.", asText(line.continuedInSessionId));
    } else if (progress.type === "agent_progress" && asText(progress.agentId)) {
      this.#out.annotateCall(asText(line.parentToolUseID), `agent-${progress.agentId}`);
    }
  }

  #user(line: JsonObject, blocks: JsonObject[], author = authorOf(line)): void {
    const out = this.#out;
    const results = blocks.filter(({ type }) => type === "tool_result");
    for (const result of results) {
      // The line's own fields have no id, so with several results there is no telling whose they are.
      this.#tools.finish(result, results.length === 1 ? line : {});
      this.#images("tool", asBlocks(result.content));
    }

    // A turn is known by its prompt's line. Whatever else sets the agent to work has a line of its own too.
    if (results.length === 0) out.turns.name(author === "program" ? "" : asText(line.uuid));
    const texts = textsOf(blocks.filter(({ type }) => type === "text"));
    if (line.isCompactSummary) out.compaction(texts.join("\n\n"));
    else if (author === "program") this.#typed(line, [texts.join("\n\n")], author);
    else if (this.#isInlineSubagent(line)) out.context("Subagent's task", texts.join("\n\n"));
    else this.#typed(line, texts, author, results.length === 0 && blocks.some(({ type }) => type === "image"));
    this.#images(author === "program" ? "tool" : "user", blocks);
    if (blocks.some(({ type }) => type === "document")) out.notice("A document was attached. It is in the backup.");
  }

  #typed(line: JsonObject, texts: string[], author: Author, hasImage = false): void {
    const out = this.#out;
    const parts = texts.flatMap((text) => classifyUserText(text, author));
    const prompt = parts.flatMap((part) => (part.type === "prompt" ? part.text : [])).join("\n\n");
    if (prompt || (hasImage && parts.length === 0)) {
      if (this.#tree.isRewind(line)) out.note("Rewound: this replaces an earlier prompt, and what followed it.");
      if (prompt) out.prompt(prompt);
      else out.turns.begin();
    }
    for (const part of parts) {
      if (part.type === "command") out.command(part.text);
      else if (part.type === "output") out.commandOutput(stripVTControlCharacters(part.text), part.exitCode);
      else if (part.type === "context") out.context("Injected context", part.text);
      else if (part.type === "interruption") out.turns.end("cancelled");
    }
  }

  #assistant(line: JsonObject, blocks: JsonObject[]): void {
    const out = this.#out;
    for (const block of blocks) {
      const [type, text] = [asText(block.type), asText(block.text)];
      if (type === "text" && this.#isInlineSubagent(line)) out.context("Subagent", text);
      // Some versions name no model for the start of a reply that was cut off, either.
      else if (text === FILLER && asObject(line.message).model === "<synthetic>") out.notice(text);
      else if (type === "text") out.reply(text);
      else if (type === "thinking") out.reasoning(asText(block.thinking));
      else if (type === "image") this.#images("assistant", [block]);
      else if (type.endsWith("tool_use")) this.#tools.call(block);
      else if (type.endsWith("_tool_result")) this.#tools.finish(block);
    }
  }

  #system(line: JsonObject): void {
    const out = this.#out;
    const content = asText(line.content);
    if (line.subtype === "compact_boundary") out.compaction("");
    else if (line.subtype === "turn_duration" && !this.#isInlineSubagent(line)) out.calls.abandon();
    else if (line.subtype === "away_summary") out.context("Recap", content);
    else if (NOTICES.includes(line.subtype)) out.notice(content);
    else if (line.subtype === "local_command" && content.startsWith("<")) this.#typed({}, [content], "unmarked");
    else if (line.subtype === "api_error") {
      const { formatted, message } = asObject(line.error);
      out.context("A request failed, and was retried", asText(formatted) || asText(message) || "No cause is recorded.");
    }
  }

  /** Most only tell the model about its tools and its surroundings. */
  #attachment({ isSidechain }: JsonObject, attachment: JsonObject): void {
    const { type, prompt, content, stderr, blockingError } = attachment;
    if (type === "queued_command") this.#user({ isSidechain }, asBlocks(prompt), authorOf(attachment));
    else if (type === "hook_additional_context") {
      this.#out.context("Injected context", [content].flat().map(asText).join("\n\n"));
    } else if (/^hook_.*error/.test(asText(type))) {
      this.#out.context("A hook failed", asText(asObject(blockingError).blockingError) || asText(stderr ?? content));
    }
  }

  #images(role: Role, blocks: JsonObject[]): void {
    for (const { type, source } of blocks) {
      if (type === "image") this.#out.image(role, asText(asObject(source).media_type), asText(asObject(source).data));
    }
  }

  /** Version 1.0 wrote a subagent's lines into its parent's file. */
  #isInlineSubagent(line: JsonObject): boolean {
    return line.isSidechain === true && !this.#isSubagent;
  }

  #readTitle(line: JsonObject): void {
    const titles = this.#state.titles;
    const leaf = asText(line.leafUuid);
    if (line.type === "custom-title") titles.custom = asText(line.customTitle);
    else if (line.type === "ai-title") titles.generated = asText(line.aiTitle);
    else if (line.type === "summary" && this.#tree.has(leaf)) titles.summary = asText(line.summary);
    else if (line.type === "summary" && leaf) this.#state.summaries.set(leaf, asText(line.summary));
    else titles.summary = this.#state.summaries.get(asText(line.uuid)) ?? titles.summary;
    this.#out.facts.name = titles.custom || titles.generated || titles.summary;
  }
}

/** The session that a line was copied from, if the line says so. */
function sourceOf({ sessionId, requestSessionId, forkedFrom }: JsonObject): string {
  const source = asText(asObject(forkedFrom).sessionId) || asText(requestSessionId);
  return source === sessionId ? "" : source;
}

/** One response can take several requests, such as to an advisor. Its own figures leave some of those out. */
function usageOf(usage: JsonObject): Usage {
  const sum = (requests: JsonObject[]): Usage => ({
    inputTokens: total(requests, ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]),
    cachedTokens: total(requests, ["cache_read_input_tokens"]),
    outputTokens: total(requests, ["output_tokens"]),
  });
  const [own, all] = [sum([usage]), sum(asObjects(usage.iterations))];
  return all.outputTokens > own.outputTokens ? all : own;
}

function total(requests: JsonObject[], fields: string[]): number {
  let sum = 0;
  for (const request of requests) for (const field of fields) sum += asCount(request[field]);
  return sum;
}
