import { stripVTControlCharacters } from "node:util";
import type { JsonObject, Role } from "@rejoin/protocol";
import type { ConversationBuilder, Diff } from "../../read/conversation-builder.ts";
import { asBlocks, asCount, asObject, asText, textsOf } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { RecordReader } from "../format.ts";
import { planOf, replacementsOf, subjectOf, writeOf } from "../tools.ts";
import { LineTree } from "./line-tree.ts";
import { classifyUserText, isCaveat } from "./user-text.ts";

interface State {
  titles: { custom: string; generated: string; summary: string };
  /** By leaf. A summary often describes another file, so it counts only once its leaf turns up in this one. */
  summaries: Map<string, string>;
  worktree: JsonObject;
}

export class ClaudeReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #isSubagent: boolean;
  readonly #tree: LineTree;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory, isSubagent: boolean) {
    const titles = { custom: "", generated: "", summary: "" };
    this.#state = memory.keep<State>("claude", { titles, summaries: new Map(), worktree: {} });
    this.#out = conversation;
    this.#tree = new LineTree(memory);
    this.#isSubagent = isSubagent;
  }

  read(line: JsonObject): void {
    const place = this.#tree.add(line);
    if (place !== "repeat") {
      if (place === "orphan") this.#out.note("A line before this is missing from the transcript.");
      this.#out.at(line.timestamp);
      this.#show(line);
      this.#readTitle(line);
    }
    if (line.type === "assistant") this.#count(asObject(line.message), asText(line.uuid));
    this.#readMove(line);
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
    const attachment = asObject(line.attachment);
    const progress = asObject(line.data);
    if (line.type === "user") this.#user(line, asBlocks(content));
    else if (line.isApiErrorMessage === true) this.#out.fail(textsOf(content).join("\n") || "The request failed.");
    else if (line.type === "assistant") this.#assistant(line, asBlocks(content));
    else if (line.type === "system") this.#system(line);
    else if (attachment.type === "queued_command") {
      const isTyped = !attachment.isMeta && attachment.commandMode !== "task-notification";
      this.#user({ isSidechain: line.isSidechain, isMeta: !isTyped }, asBlocks(attachment.prompt));
    } else if (progress.type === "agent_progress" && asText(progress.agentId)) {
      this.#out.annotateCall(asText(line.parentToolUseID), `agent-${progress.agentId}`);
    }
  }

  #user(line: JsonObject, blocks: JsonObject[]): void {
    const out = this.#out;
    const results = blocks.filter(({ type }) => type === "tool_result");
    // It has no id, so with several results there is no telling whose it is.
    const details = results.length === 1 ? asObject(line.toolUseResult) : {};
    for (const result of results) {
      out.finishCall(asText(result.tool_use_id), {
        output: textsOf(result.content).join("\n"),
        failed: result.is_error === true,
        subagent: asText(details.agentId) ? `agent-${details.agentId}` : asText(details.runId),
      });
      this.#images("tool", asBlocks(result.content));
    }

    const texts = textsOf(blocks.filter(({ type }) => type === "text"));
    if (line.isCompactSummary) out.compaction(texts.join("\n\n"));
    else if (line.isMeta && !isCaveat(texts[0] ?? "")) out.context("Injected context", texts.join("\n\n"));
    else if (this.#isInlineSubagent(line)) out.context("Subagent's task", texts.join("\n\n"));
    else this.#typed(line, texts, results.length === 0 && blocks.some(({ type }) => type === "image"));
    this.#images("user", blocks);
  }

  #typed(line: JsonObject, texts: string[], hasImage: boolean): void {
    const out = this.#out;
    const parts = texts.flatMap(classifyUserText);
    const prompt = parts.flatMap((part) => (part.type === "prompt" ? part.text : [])).join("\n\n");
    if (prompt || (hasImage && parts.length === 0)) {
      if (this.#tree.isRewind(line)) out.note("Rewound: this replaces an earlier prompt, and what followed it.");
      if (prompt) out.prompt(prompt);
      else out.turns.begin();
    }
    for (const part of parts) {
      if (part.type === "command") out.command(part.text);
      else if (part.type === "context") out.context(part.label, stripVTControlCharacters(part.text));
      else if (part.type === "interruption") out.turns.end("cancelled");
    }
  }

  #assistant(line: JsonObject, blocks: JsonObject[]): void {
    const out = this.#out;
    // Written by Claude Code itself, and not by a model.
    const isFiller = asObject(line.message).model === "<synthetic>";
    for (const block of blocks) {
      if (block.type === "text" && this.#isInlineSubagent(line)) out.context("Subagent", asText(block.text));
      else if (block.type === "text" && isFiller) out.notice(asText(block.text));
      else if (block.type === "text") out.reply(asText(block.text));
      else if (block.type === "thinking") out.reasoning(asText(block.thinking));
      else if (block.type === "image") this.#images("assistant", [block]);
      else if (block.type === "tool_use") {
        const name = asText(block.name) || "Tool";
        const input = asObject(block.input);
        out.call({
          id: asText(block.id),
          name,
          input: block.input,
          subject: subjectOf(input),
          diffs: diffsOf(name, input),
          plan: name === "TodoWrite" ? planOf(input.todos, "content") : undefined,
        });
      }
    }
  }

  #system(line: JsonObject): void {
    const out = this.#out;
    const content = asText(line.content);
    if (line.subtype === "compact_boundary") out.compaction("");
    else if (line.subtype === "away_summary") out.context("Recap", content);
    else if (line.subtype === "model_refusal_fallback") out.notice(content);
    else if (line.subtype === "local_command" && content.startsWith("<")) this.#typed({}, [content], false);
    else if (line.subtype === "api_error") {
      out.context("A request failed, and was retried", asText(asObject(line.error).message) || "No cause is recorded.");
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

  #count(message: JsonObject, lineId: string): void {
    const usage = asObject(message.usage);
    this.#out.turns.count(asText(message.id) || lineId, {
      inputTokens:
        asCount(usage.input_tokens) +
        asCount(usage.cache_creation_input_tokens) +
        asCount(usage.cache_read_input_tokens),
      outputTokens: asCount(usage.output_tokens),
    });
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

function diffsOf(name: string, input: JsonObject): Diff[] {
  const path = asText(input.file_path);
  if (name === "Write") return writeOf(path, input.content);
  return name === "Edit" || name === "MultiEdit" ? replacementsOf(path, input, "old_string", "new_string") : [];
}
