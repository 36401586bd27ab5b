import {
  type JsonObject,
  MAX_MESSAGE_BYTES,
  MAX_TURN_ERROR_LENGTH,
  type MessageData,
  type MessagePatch,
  type Role,
  typedContent,
} from "@rejoin/protocol";
import type { ReadOp } from "./read-op.ts";
import { TurnTracker } from "./turn-tracker.ts";
import { withinLimits } from "./within-limits.ts";

const TITLE_LENGTH = 100;
const REMEMBERED_CALLS = 4;
/** Nearly all are in this form already, and writing one out is slow. */
const CANONICAL_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const LAST_TIME = Date.UTC(9999, 0);

export type Diff = Omit<MessageData<"diff">, "callId">;

export interface ToolCall {
  /** Empty if the record gives none. */
  id: string;
  name: string;
  input?: unknown;
  /** A few words on what it is applied to. */
  subject?: string;
  diffs?: Diff[];
  plan?: MessageData<"plan">["entries"];
}

export interface ToolResult {
  output?: unknown;
  failed?: boolean;
  subagent?: string;
}

interface OpenCall {
  message: MessagePatch;
  data: MessageData<"tool">;
  diffIds: string[];
}

export interface BuilderOptions {
  /** Begins each message's id. */
  idPrefix: string;
  /** The time of whatever comes before the first timestamp. */
  defaultTime: number;
}

/** What every format's reader speaks to. It makes the ops that show a transcript, the same ones on every reading. */
export class ConversationBuilder {
  readonly turns: TurnTracker;
  /** The name that the transcript gives itself. */
  name = "";
  /** A stub has none: no prompt, and nothing that the agent said or did. */
  hasSubstance = false;
  /** The folder that the session has moved to, such as a worktree. */
  movedTo: string | null = null;
  firstTime: string | null = null;
  lastTime: string | null = null;
  readonly #idPrefix: string;
  readonly #openCalls = new Map<string, OpenCall>();
  readonly #seenCalls = new Set<string>();
  #lastFinished: OpenCall[] = [];
  #ops: ReadOp[] = [];
  #count = 0;
  #now: string;
  #last: MessagePatch | null = null;
  #note = "";
  #firstPrompt = "";
  #firstOtherWords = "";

  constructor({ idPrefix, defaultTime }: BuilderOptions) {
    this.#idPrefix = idPrefix;
    this.#now = new Date(defaultTime).toISOString();
    this.turns = new TurnTracker(() => this.#now);
  }

  get title(): string {
    return oneLine(this.name) || this.#firstPrompt || this.#firstOtherWords;
  }

  /** The ops since this was last called. Call it after each record. */
  takeOps(): ReadOp[] {
    const ops = [...this.#ops, ...this.turns.takeOps()];
    this.#ops = [];
    return ops;
  }

  /** Dates what follows. A timestamp that is missing or absurd leaves the time as it was. */
  at(timestamp: unknown): void {
    if (typeof timestamp !== "string") return;
    const time = Date.parse(timestamp);
    if (time >= 0 && time <= LAST_TIME)
      this.#now = CANONICAL_TIME.test(timestamp) ? timestamp : new Date(time).toISOString();
  }

  /** Words to show above the next message. */
  note(text: string): void {
    this.#note = text;
  }

  prompt(text: string): void {
    this.turns.begin();
    this.#firstPrompt ||= oneLine(text);
    this.#speak("user", "text", text);
  }

  /** Takes back a prompt that has turned out to be injected text, if nothing has come after it. */
  retractPrompt(): void {
    const last = this.#last;
    if (last?.role !== "user" || last.kind !== "text") return;
    this.#ops.push({ type: "message.delete", id: last.id });
    this.turns.reuse();
    if (this.#firstPrompt === oneLine(last.text ?? "")) this.#firstPrompt = "";
    this.#last = null;
  }

  /** A slash command or a shell command that the person typed. */
  command(text: string): void {
    this.turns.end();
    this.#firstOtherWords ||= oneLine(text);
    this.#add("user", "command", text);
  }

  reply(text: string): void {
    this.#firstOtherWords ||= oneLine(text);
    if (text.trim()) this.#speak("assistant", "text", text);
  }

  reasoning(text: string): void {
    if (text.trim()) this.#speak("assistant", "reasoning", text);
  }

  /** Text that the model was given, and that nobody typed as a prompt. */
  context(label: string, text: string): void {
    if (text.trim()) this.#add("system", "context", text, { label });
  }

  notice(text: string): void {
    if (text.trim()) this.#add("system", "notice", text);
  }

  fail(error: string): void {
    this.#add("system", "error", error, null, this.turns.touch());
    this.turns.end("failed", error.slice(0, MAX_TURN_ERROR_LENGTH));
  }

  /** Some formats mark one compaction with two records, so neighbours become one divider. */
  compaction(summary: string): void {
    const last = this.#last;
    if (last?.kind !== "compaction" || (last.text && summary)) this.#add("system", "compaction", summary);
    else if (summary) this.#last = this.#put(last, summary, last.data ?? null);
  }

  image(role: Role, mediaType: string, base64: string): void {
    const data = { mediaType, base64 };
    if (base64.length > MAX_MESSAGE_BYTES - 1024) this.notice("An image is too large to show. It is in the backup.");
    else if (!isImage(data)) this.notice("An image is of a kind that cannot be shown. It is in the backup.");
    else this.#add(role, "image", "", data);
  }

  hasSeenCall(id: string): boolean {
    return this.#seenCalls.has(id);
  }

  call({ id, name, input, subject, diffs = [], plan }: ToolCall): void {
    if (this.hasSeenCall(id)) return;
    const callId = id || undefined;
    const title = subject && `${name}: ${oneLine(subject)}`;
    const data = { name, title: title || undefined, callId, state: "pending", input } as const;
    const message = this.#speak("assistant", "tool", "", data);
    const diffIds = diffs.map((diff) => this.#add("assistant", "diff", "", { ...diff, callId }).id);
    if (plan?.length && JSON.stringify(plan).length < 100_000) this.#add("assistant", "plan", "", { entries: plan });
    if (id) this.#seenCalls.add(id);
    this.#openCalls.set(id, { message, data, diffIds });
  }

  /** Adds to a call that is still waiting for its result. */
  annotateCall(id: string, subagent: string): void {
    const call = this.#openCalls.get(id);
    if (!call || call.data.subagent === subagent) return;
    call.data.subagent = subagent;
    this.#putCall(call);
  }

  /** A result whose call is missing is shown all the same, and a second result is not. */
  finishCall(id: string, { output, failed, subagent }: ToolResult, name = "Tool"): void {
    if (!this.#openCalls.has(id)) this.call({ id, name });
    const call = this.#openCalls.get(id);
    if (!call) return;
    this.#openCalls.delete(id);
    this.#lastFinished = [call, ...this.#lastFinished.slice(0, REMEMBERED_CALLS - 1)];
    call.data.output = output;
    call.data.state = failed ? "failed" : "completed";
    if (subagent) call.data.subagent = subagent;
    this.#putCall(call);
    // An edit that failed changed nothing.
    if (failed) for (const diffId of call.diffIds.splice(0)) this.#ops.push({ type: "message.delete", id: diffId });
  }

  /** For news of a failure that comes just after the call's result. False if that has not come yet. */
  failFinishedCall(id: string): boolean {
    const call = this.#lastFinished.find(({ data }) => data.callId === id);
    if (!call) return false;
    this.#openCalls.set(id, call);
    this.finishCall(id, { output: call.data.output, failed: true });
    return true;
  }

  #putCall({ message, data }: OpenCall): void {
    this.#put(message, "", message.data?.note ? { ...data, note: message.data.note } : data);
    this.turns.extend();
  }

  #speak(role: Role, kind: string, text: string, data: JsonObject | null = null): MessagePatch {
    this.hasSubstance = true;
    return this.#add(role, kind, text, data, this.turns.touch());
  }

  #add(role: Role, kind: string, text: string, data: JsonObject | null = null, turnId = this.turns.id): MessagePatch {
    const fixed = { id: `${this.#idPrefix}${++this.#count}`, turnId, role, kind, createdAt: this.#now };
    this.#last = this.#put(fixed, text, this.#note ? { ...data, note: this.#note } : data, true);
    this.#note = "";
    this.firstTime ??= this.#now;
    return this.#last;
  }

  #put(
    { id, turnId, role, kind, createdAt }: MessagePatch,
    fullText: string,
    fullData: JsonObject | null,
    isNew = false,
  ): MessagePatch {
    const { text, data } = withinLimits({ text: fullText, data: fullData });
    const message = { id, turnId, role, kind, text, data, createdAt, updatedAt: this.#now };
    this.#ops.push({ type: "message.put", message, isNew });
    if (this.lastTime === null || this.#now > this.lastTime) this.lastTime = this.#now;
    return message;
  }
}

function isImage(data: JsonObject): boolean {
  try {
    return typedContent({ kind: "image", data }) !== null && data.base64 !== "";
  } catch {
    return false;
  }
}

function oneLine(text: string): string {
  const start = text.trimStart().slice(0, 10 * TITLE_LENGTH);
  const line = start.replace(/\s+/g, " ").trimEnd();
  return line.length > TITLE_LENGTH ? `${line.slice(0, TITLE_LENGTH).replace(/\p{Surrogate}$/u, "")}…` : line;
}
