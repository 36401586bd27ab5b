import { hash } from "node:crypto";
import type { JsonObject, Role } from "@rejoin/protocol";
import type { ConversationBuilder } from "../../read/conversation-builder.ts";
import { asCount, asObject, asObjects, asText } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { SeenIds } from "../../read/seen-ids.ts";
import type { RecordReader } from "../format.ts";
import { callOf, resultOf } from "./gemini-tools.ts";
import { isSessionContext, isSummary, messagesIn, partsOf, textOf } from "./records.ts";
import { injectionOf, shellCommandIn, typedPartOf } from "./user-text.ts";

const FINISHED: unknown[] = ["success", "error", "cancelled"];
const CANCELLATIONS = ["Request cancelled.", "User cancelled the request."];
/** Gemini CLI puts these in the model's mouth. */
const FILLERS = [
  "Got it. Thanks for the additional context!",
  "[The previous response was interrupted before it completed.]",
];

interface State {
  /** The model has been given something, and has not answered. */
  isAwaiting: boolean;
  /** Its history is being written out again under new ids, as after a compaction. */
  isCopying: boolean;
}

/** Messages are shown as they were first written. A later patch changes only what the model is sent. */
export class GeminiReader implements RecordReader {
  readonly #out: ConversationBuilder;
  readonly #isSubagent: boolean;
  readonly #seen: SeenIds;
  readonly #said: SeenIds;
  readonly #state: State;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory, isSubagent: boolean) {
    this.#out = conversation;
    this.#isSubagent = isSubagent;
    this.#seen = memory.seen("messages");
    this.#said = memory.seen("texts");
    this.#state = memory.keep<State>("gemini", { isAwaiting: false, isCopying: false });
  }

  read(record: JsonObject): void {
    const out = this.#out;
    const fields = asObject(record.$set ?? record);
    out.at(fields.startTime);
    out.facts.name = asText(fields.summary) || out.facts.name;
    const messages = messagesIn(record);
    const isEmptied =
      Array.isArray(fields.messages) && messages.every(({ content }) => isSessionContext(textOf(partsOf(content))));
    if (record.$set && isEmptied && out.facts.hasSubstance) {
      out.notice("Gemini CLI emptied its history here, and no longer remembers the messages above.");
    }
    for (const message of messages) this.#message(message);
    if (record.$rewindTo) {
      if (this.#state.isAwaiting) out.turns.end("cancelled");
      out.note("Rewound: this goes on from an earlier point, and not from the message above.");
    }
    if (record.$rewindTo || record.$patch || fields.messages) this.#state.isCopying = false;
  }

  #message(message: JsonObject): void {
    const id = asText(message.id);
    const parts = partsOf(message.content);
    const isNew = this.#seen.add(id) && !this.#isCopy(message, textOf(parts));
    this.#out.ids.beginRecord(() => id);
    if (isNew) this.#out.at(message.timestamp);
    if (message.type === "gemini") this.#answer(message, isNew ? parts : null);
    else if (isNew && message.type === "user") this.#user(message, parts);
    else if (isNew) this.#status(message.type, parts);
  }

  #isCopy(message: JsonObject, text: string): boolean {
    const { type, model } = message;
    const state = this.#state;
    const hasHistory = this.#out.facts.hasSubstance;
    if ((type === "user" && isSessionContext(text)) || isSummary(message)) state.isCopying = hasHistory;
    // Only what a model has just said names the model.
    if (model) state.isCopying = false;
    const isRepeated = !this.#said.add(hash("sha1", `${type} ${text.trim()}`, "base64"));
    return state.isCopying && isRepeated && text !== "";
  }

  #user(message: JsonObject, parts: JsonObject[]): void {
    const out = this.#out;
    const text = textOf(parts);
    const responses = parts.filter(({ functionResponse }) => functionResponse);
    const shell = shellCommandIn(text);
    const injection = injectionOf(text);
    for (const part of responses) {
      const { id, name } = asObject(part.functionResponse);
      if (asText(id)) out.finishCall(asText(id), resultOf({ name, result: part }), asText(name) || undefined);
    }
    if (responses.length > 0) out.context("Injected context", text);
    // Such a message can carry the display of the prompt that it follows.
    else if (injection) out.context(injection, text);
    else if (message.displayContent) this.#prompt(textOf(partsOf(message.displayContent)), text, parts);
    else if (/<state_snapshot>[\s\S]*<\/state_snapshot>/.test(text)) out.compaction(text);
    else if (shell) {
      out.command(`! ${shell.command}`);
      out.commandOutput(shell.output);
    }
    // Nobody can speak to a subagent once it has its task.
    else if (this.#isSubagent && out.facts.hasSubstance) out.context("Injected context", text);
    else this.#prompt(typedPartOf(text), text, parts);
    if (responses.length > 0) this.#state.isAwaiting = true;
  }

  #prompt(typed: string, sent: string, parts: JsonObject[]): void {
    const out = this.#out;
    if (typed.trim()) out.prompt(typed);
    else if (parts.some(({ inlineData }) => inlineData)) out.turns.begin();
    out.context("Sent with the prompt", sent.startsWith(typed) ? sent.slice(typed.length) : sent);
    this.#images("user", parts);
    this.#state.isAwaiting = true;
  }

  /** `parts` is null for a repeat, which can bring calls, their results, and the count of tokens. */
  #answer(message: JsonObject, parts: JsonObject[] | null): void {
    const out = this.#out;
    const id = asText(message.id);
    if (parts) {
      for (const { subject, description } of asObjects(message.thoughts)) {
        out.reasoning([asText(subject) && `**${subject}**`, asText(description)].filter(Boolean).join("\n\n"));
      }
      if (message.model || !FILLERS.includes(textOf(parts))) out.reply(textOf(parts));
      this.#images("assistant", parts);
      this.#state.isAwaiting = false;
    }
    const listed = asObjects(message.toolCalls);
    // One that Gemini CLI has rebuilt from the model's history has its calls among its parts.
    const calls = listed.length > 0 ? listed : asObjects(parts?.map(({ functionCall }) => functionCall));
    for (const [index, call] of calls.entries()) {
      const callId = asText(call.id) || `${id} ${index}`;
      out.call(callOf(callId, call));
      if (!FINISHED.includes(call.status)) continue;
      if (parts || !this.#seen.has(`result ${callId}`)) out.at(call.timestamp);
      this.#seen.add(`result ${callId}`);
      out.finishCall(callId, resultOf(call));
    }
    const { input, cached, tool, output, thoughts } = asObject(message.tokens);
    out.turns.count(id, {
      inputTokens: asCount(input) + asCount(tool),
      cachedTokens: asCount(cached),
      outputTokens: asCount(output) + asCount(thoughts),
    });
  }

  /** What the terminal showed. An error can also be a command's, such as a mistyped one. */
  #status(type: unknown, parts: JsonObject[]): void {
    const out = this.#out;
    const text = textOf(parts);
    if (type === "error" && (this.#state.isAwaiting || text.includes("[API Error"))) {
      out.fail(text || "The request failed.");
      this.#state.isAwaiting = false;
    } else if (CANCELLATIONS.includes(text)) out.turns.end("cancelled");
    else out.notice(text);
    this.#images("tool", parts);
  }

  #images(role: Role, parts: JsonObject[]): void {
    for (const { mimeType, data } of asObjects(parts.map(({ inlineData }) => inlineData))) {
      if (asText(mimeType).startsWith("image/")) this.#out.image(role, asText(mimeType), asText(data));
      else this.#out.notice("A file was attached. It is in the backup.");
    }
  }
}
