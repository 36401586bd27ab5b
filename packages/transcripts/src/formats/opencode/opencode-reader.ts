import { type JsonObject, type Role, shortPath, type Usage } from "@rejoin/protocol";
import type { ConversationBuilder, Diff } from "../../read/conversation-builder.ts";
import { asCount, asObject, asObjects, asText } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { SeenIds } from "../../read/seen-ids.ts";
import { diffsOfPatch } from "../codex/patches.ts";
import type { RecordReader } from "../format.ts";
import { planOf, replacementsOf, subjectOf, writeOf } from "../tools.ts";
import { isSessionLine, removedIn } from "./journal.ts";

const UNNAMED = /^(New|Child) session - \d{4}-\d\d-\d\dT/;
const SHELL_COMMAND_MARK = "The following tool was executed by the user";

/** Reads a journal, or an export. Each part is shown once, however many lines repeat it. */
export class OpencodeReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #seen: SeenIds;
  /** `shellPrompt` is the last message that stands for a command which the person ran. */
  readonly #state: { shellPrompt: string; begunAt: number };

  constructor(conversation: ConversationBuilder, memory: ReaderMemory) {
    this.#out = conversation;
    this.#seen = memory.seen("rows");
    this.#state = memory.keep("opencode", { shellPrompt: "", begunAt: 0 });
  }

  read(record: JsonObject): void {
    if (removedIn(record).some((id) => this.#seen.has(`prompt ${id}`))) {
      this.#out.note("Undone: this goes on from an earlier point, and not from the message above.");
    }
    if (isSessionLine(record)) this.#session(record);
    else this.#message(record);
  }

  #session(record: JsonObject): void {
    const { title, time } = asObject(record.info);
    this.#state.begunAt = asCount(asObject(time).created);
    if (!this.#out.facts.firstTime) this.#at(this.#state.begunAt);
    this.#out.facts.name = UNNAMED.test(asText(title)) ? "" : asText(title);
    for (const message of asObjects(record.messages)) this.#message(message);
  }

  #message(line: JsonObject): void {
    const message = asObject(line.info);
    if (message.role === "user") this.#user(message, asObjects(line.parts));
    else if (message.role === "assistant") this.#assistant(message, asObjects(line.parts));
  }

  #user(message: JsonObject, all: JsonObject[]): void {
    const out = this.#out;
    const id = asText(message.id);
    const parts = all.filter((part) => this.#seen.add(asText(part.id)));
    if (parts.length === 0) return;
    this.#at(asObject(message.time).created);
    out.ids.beginRecord(() => id);

    const isTyped = ({ type, synthetic, ignored }: JsonObject): boolean => type === "text" && !synthetic && !ignored;
    const typed = parts
      .filter(isTyped)
      .map(({ text }) => asText(text))
      .join("\n\n");
    // Its parts are stored one by one, and the rest can come in a later line.
    if (typed.trim() && this.#seen.add(`prompt ${id}`)) out.prompt(typed);
    else out.context("Sent with the prompt", typed);
    for (const part of parts.filter((one) => !isTyped(one))) {
      const text = asText(part.text);
      out.ids.beginRecord(() => asText(part.id));
      if (part.type === "compaction") out.compaction("");
      else if (part.type === "subtask") out.command(`/${asText(part.command) || asText(part.agent)}`);
      else if (part.type === "file") this.#file("user", part);
      else if (text === SHELL_COMMAND_MARK) this.#state.shellPrompt = id;
      // The model is not sent what is `ignored`.
      else if (part.ignored) out.notice(text);
      else out.context("Injected context", text);
    }
  }

  #assistant(message: JsonObject, parts: JsonObject[]): void {
    const out = this.#out;
    const id = asText(message.id);
    const { created, completed } = asObject(message.time);
    // A fork begins with copies of its source's messages, which keep their times.
    const isOwn = asCount(created) >= this.#state.begunAt;
    if (this.#seen.add(id)) this.#at(created);
    for (const part of parts) {
      const partId = asText(part.id);
      const text = asText(part.text);
      out.ids.beginRecord(() => partId);
      if (part.type === "tool") this.#tool(part, message);
      else if (part.type === "step-finish") {
        if (isOwn) out.turns.count(partId, usageOf(part.tokens, message));
        this.#seen.add(`steps ${id}`);
      } else if ((text || part.type === "file") && this.#seen.add(partId)) {
        this.#at(asObject(part.time).start);
        if (part.type === "file") this.#file("assistant", part);
        else if (part.type === "reasoning") out.reasoning(text);
        else if (message.summary === true) out.compaction(text);
        else if (part.synthetic) out.context("Injected context", text);
        else out.reply(text);
      }
    }

    // The message has only its last step's figures.
    if (isOwn && completed && !this.#seen.has(`steps ${id}`)) out.turns.count(id, usageOf(message.tokens, message));
    if (completed && this.#seen.add(`end ${id}`)) this.#at(completed);
    out.turns.extend();
    if (!message.error || !this.#seen.add(`error ${id}`)) return;
    const { name, data } = asObject(message.error);
    out.ids.beginRecord(() => id);
    if (name === "MessageAbortedError") out.turns.end("cancelled");
    else out.fail(asText(asObject(data).message) || asText(name) || "The request failed.");
  }

  #tool(part: JsonObject, { parentID }: JsonObject): void {
    const out = this.#out;
    // A provider's own ids for calls can repeat.
    const id = asText(part.id);
    const name = asText(part.tool) || "Tool";
    const { status, input, output, error, metadata, time, attachments } = asObject(part.state);
    const { exit, sessionId, interrupted } = asObject(metadata);
    const fields = asObject(input);
    const path = asText(fields.filePath);
    const isFinished = status === "completed" || status === "error";
    // One that is pending has no input yet.
    if (status === "pending" || this.#seen.has(id)) return;
    if (isFinished) this.#seen.add(id);

    this.#at(asObject(time).start);
    if (parentID === this.#state.shellPrompt) {
      if (!isFinished) return;
      out.command(`! ${asText(fields.command)}`);
      out.commandOutput(asText(output ?? error), asCount(exit));
      return;
    }
    const diffs = diffsOf(name, fields);
    out.call({
      id,
      name,
      input,
      subject: shortPath(path || (diffs[0]?.path ?? "")) || subjectOf(input) || asText(fields.name),
      diffs,
      plan: name === "todowrite" ? planOf(fields.todos, "content") : undefined,
    });
    if (name === "task" && asText(sessionId)) out.annotateCall(id, asText(sessionId));
    if (!isFinished) return;
    this.#at(asObject(time).end);
    const unfinished = status === "error" && (interrupted === true || error === "Tool execution aborted");
    const failed = !unfinished && (status === "error" || (name === "bash" && Boolean(exit)));
    out.finishCall(id, { output: output ?? error, failed, unfinished, exitCode: exit });
    for (const attachment of asObjects(attachments)) this.#file("tool", attachment);
  }

  #file(role: Role, { url, filename }: JsonObject): void {
    const [head, mediaType] = /^data:(image\/[^;,]+);base64,/.exec(asText(url)) ?? [];
    if (head && mediaType) this.#out.image(role, mediaType, asText(url).slice(head.length));
    else this.#out.context("Attached file", asText(filename));
  }

  #at(milliseconds: unknown): void {
    if (asCount(milliseconds)) this.#out.at(new Date(asCount(milliseconds)).toJSON());
  }
}

function diffsOf(name: string, input: JsonObject): Diff[] {
  const path = asText(input.filePath);
  if (name === "apply_patch") return diffsOfPatch(asText(input.patchText));
  return name === "write" ? writeOf(path, input.content) : replacementsOf(path, input, "oldString", "newString");
}

/**
 * `input` leaves out what was cached. `output` now leaves out reasoning, but once had it wherever the provider's own
 * figure did, which is everywhere but at Google. The total tells which, where there is one.
 */
function usageOf(tokens: unknown, { modelID }: JsonObject): Usage {
  const fields = asObject(tokens);
  const { read, write } = asObject(fields.cache);
  const inputTokens = asCount(fields.input) + asCount(read) + asCount(write);
  const [output, reasoning, total] = [asCount(fields.output), asCount(fields.reasoning), asCount(fields.total)];
  const isApart = reasoning > output || (total ? total !== inputTokens + output : /gemini/i.test(asText(modelID)));
  return { inputTokens, cachedTokens: asCount(read), outputTokens: output + (isApart ? reasoning : 0) };
}
