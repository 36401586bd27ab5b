import type { JsonObject, Role } from "@rejoin/protocol";
import type { ConversationBuilder, Diff } from "../../read/conversation-builder.ts";
import { asBlocks, asCount, asObject, asObjects, asText, textsOf } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { SeenIds } from "../../read/seen-ids.ts";
import type { RecordReader } from "../format.ts";
import { replacementsOf, subjectOf, writeOf } from "../tools.ts";

// The forms in which pi puts a skill, and the files named on its command line, before what was typed.
const SKILL = /^<skill name="([^"]+)" location="[^"]+">\n[\s\S]*?\n<\/skill>(?=$|\n\n)/;
const FILES = /^(?:<file name="[^"]+">[\s\S]*?<\/file>\n)+/;

interface State {
  lastId: string;
  /** Of a fork, until its first own entry. The entries that it copied keep their earlier times. */
  forkedAt: string;
}

/** Entries are shown in the order of the file, abandoned branches included, with a note where one is left. */
export class PiReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #seen: SeenIds;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory) {
    this.#out = conversation;
    this.#seen = memory.seen("entries");
    this.#state = memory.keep<State>("pi", { lastId: "", forkedAt: "" });
  }

  read(entry: JsonObject): void {
    const out = this.#out;
    if (entry.type !== "session" && !this.#link(entry)) return;
    const message = asObject(entry.message);
    const time = asText(entry.timestamp);
    out.at(time);
    // Not by its id, which an entry of version 1 is given at random when pi next opens the file.
    if (time) out.ids.beginRecord(() => `${time} ${asCount(message.timestamp)}`);
    if (entry.type === "session") this.#state.forkedAt = entry.parentSession || entry.branchedFrom ? time : "";
    else if (time >= this.#state.forkedAt) this.#state.forkedAt = "";

    if (entry.type === "message") this.#message(message);
    else if (entry.type === "compaction") out.compaction(asText(entry.summary));
    else if (entry.type === "branch_summary") this.#message({ ...entry, role: "branchSummary" });
    else if (entry.type === "custom_message") this.#message({ ...entry, role: "custom" });
    else if (entry.type === "session_info") out.facts.name = asText(entry.name);
    if (!this.#state.forkedAt) this.#count(asObject(message.usage ?? entry.usage));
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
        if (text) this.#typed(text);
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
        for (const call of asObjects(asObject(message.nestedCalls).calls)) {
          this.#call(call);
          if (call.status === "unfinished") continue;
          out.finishCall(asText(call.id), { output: call.error, failed: call.status !== "ok" });
        }
        break;
      }
      case "bashExecution":
        out.command(`! ${asText(message.command)}`);
        out.commandOutput(asText(message.output), asCount(message.exitCode));
        break;
      case "system":
        out.context(
          "Instructions",
          [text, ...Object.values(asObject(message.sections)).map(asText)].join("\n\n").trim(),
        );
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

  #typed(text: string): void {
    const [skill, name] = SKILL.exec(text) ?? [];
    const [injected = ""] = skill ? [skill] : (FILES.exec(text) ?? []);
    const words = text.slice(injected.length);
    if (skill) this.#out.command(`/skill:${name} ${words.trim()}`.trim());
    else if (words.trim()) this.#out.prompt(words);
    else this.#out.turns.begin();
    this.#out.context("Injected context", injected);
  }

  #assistant(message: JsonObject, blocks: JsonObject[]): void {
    const out = this.#out;
    for (const block of blocks) {
      if (block.type === "text") out.reply(asText(block.text));
      else if (block.type === "thinking") out.reasoning(asText(block.thinking));
      else if (block.type === "image") this.#images("assistant", [block]);
      else if (block.type === "toolCall") this.#call(block);
    }
    if (message.stopReason === "length") out.notice("The model reached its length limit.");
    if (message.stopReason === "aborted") out.turns.end("cancelled");
    if (message.stopReason === "error") out.fail(asText(message.errorMessage) || "The request failed.");
  }

  #call({ id, name, arguments: input }: JsonObject): void {
    const diffs = diffsOf(asText(name), input);
    this.#out.call({ id: asText(id), name: asText(name) || "Tool", input, subject: subjectOf(input), diffs });
  }

  /** Replies have usage, and so can summaries, tools that asked a model, and entries that hold nothing else. */
  #count(usage: JsonObject): void {
    this.#out.turns.count("", {
      inputTokens: asCount(usage.input) + asCount(usage.cacheRead) + asCount(usage.cacheWrite),
      cachedTokens: asCount(usage.cacheRead),
      outputTokens: asCount(usage.output),
    });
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
