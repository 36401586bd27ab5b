import type { JsonObject, Role } from "@rejoin/protocol";
import type { ConversationBuilder, Diff } from "../../read/conversation-builder.ts";
import { asBlocks, asCount, asObject, asText, textsOf } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { SeenIds } from "../../read/seen-ids.ts";
import type { RecordReader } from "../format.ts";
import { replacementsOf, subjectOf, writeOf } from "../tools.ts";

/** Entries are shown in the order of the file, abandoned branches included, with a note where one is left. */
export class PiReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #seen: SeenIds;
  readonly #state: { lastId: string };

  constructor(conversation: ConversationBuilder, memory: ReaderMemory) {
    this.#out = conversation;
    this.#seen = memory.seen("entries");
    this.#state = memory.keep("pi", { lastId: "" });
  }

  read(entry: JsonObject): void {
    const out = this.#out;
    if (entry.type !== "session" && !this.#link(entry)) return;
    out.at(entry.timestamp);
    if (entry.type === "message") this.#message(asObject(entry.message));
    else if (entry.type === "compaction") out.compaction(asText(entry.summary));
    else if (entry.type === "branch_summary") this.#message({ ...entry, role: "branchSummary" });
    else if (entry.type === "custom_message") this.#message({ ...entry, role: "custom" });
    else if (entry.type === "session_info") out.facts.name = asText(entry.name);
  }

  /** False for an entry that is a repeat. Those of version 1 have no ids, and are a plain list. */
  #link(entry: JsonObject): boolean {
    const id = asText(entry.id);
    const parent = asText(entry.parentId);
    if (!id) return true;
    if (this.#seen.has(id)) return false;
    if (this.#state.lastId && parent !== this.#state.lastId && entry.parentId !== undefined) {
      const isMissing = parent !== "" && !this.#seen.has(parent);
      this.#out.note(
        isMissing
          ? "A line before this is missing from the transcript."
          : "Branched: this goes on from an earlier point, and not from the message above.",
      );
    }
    this.#seen.add(id);
    this.#state.lastId = id;
    return true;
  }

  #message(message: JsonObject): void {
    const out = this.#out;
    const blocks = asBlocks(message.content);
    const text = textsOf(blocks).join("\n\n");
    switch (message.role) {
      case "user":
        if (text) out.prompt(text);
        else if (blocks.length > 0) out.turns.begin();
        this.#images("user", blocks);
        break;
      case "assistant":
        this.#assistant(message, blocks);
        break;
      case "toolResult": {
        const result = { output: text, failed: message.isError === true };
        out.finishCall(asText(message.toolCallId), result, asText(message.toolName) || undefined);
        this.#images("tool", blocks);
        break;
      }
      case "bashExecution":
        out.command(`! ${asText(message.command)}`);
        out.context("Command output", asText(message.output));
        break;
      case "custom":
      case "hookMessage":
        out.context("Injected context", text);
        break;
      case "branchSummary":
        out.context("Summary of the branch that was left", asText(message.summary));
        break;
      case "compactionSummary":
        out.compaction(asText(message.summary));
    }
  }

  #assistant(message: JsonObject, blocks: JsonObject[]): void {
    const out = this.#out;
    for (const block of blocks) {
      if (block.type === "text") out.reply(asText(block.text));
      else if (block.type === "thinking") out.reasoning(asText(block.thinking));
      else if (block.type === "image") this.#images("assistant", [block]);
      else if (block.type === "toolCall") {
        const name = asText(block.name) || "Tool";
        const input = block.arguments;
        out.call({ id: asText(block.id), name, input, subject: subjectOf(input), diffs: diffsOf(name, input) });
      }
    }
    const usage = asObject(message.usage);
    out.turns.count("", {
      inputTokens: asCount(usage.input) + asCount(usage.cacheRead) + asCount(usage.cacheWrite),
      outputTokens: asCount(usage.output),
    });
    if (message.stopReason === "aborted") out.turns.end("cancelled");
    if (message.stopReason === "error") out.fail(asText(message.errorMessage) || "The request failed.");
  }

  #images(role: Role, blocks: JsonObject[]): void {
    for (const { type, mimeType, data } of blocks) {
      if (type === "image") this.#out.image(role, asText(mimeType), asText(data));
    }
  }
}

function diffsOf(name: string, input: unknown): Diff[] {
  const fields = asObject(input);
  const path = asText(fields.path);
  if (name === "write") return writeOf(path, fields.content);
  return name === "edit" ? replacementsOf(path, fields, "oldText", "newText") : [];
}
