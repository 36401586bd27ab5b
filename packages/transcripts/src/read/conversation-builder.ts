import {
  type JsonObject,
  MAX_MESSAGE_BYTES,
  MAX_TURN_ERROR_LENGTH,
  type MessageData,
  type MessagePatch,
  type Role,
  typedContent,
} from "@rejoin/protocol";
import type { ReaderMemory } from "./memory.ts";
import { MessageIds } from "./message-ids.ts";
import type { ReadOp } from "./read-op.ts";
import type { SeenIds } from "./seen-ids.ts";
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

/** What a transcript says of itself as a whole. */
interface Facts {
  /** The name that the transcript gives itself. */
  name: string;
  /** A stub has none: no prompt, and nothing that the agent said or did. */
  hasSubstance: boolean;
  /** The folder that the session has moved to, such as a worktree. */
  movedTo: string | null;
  firstTime: string | null;
  lastTime: string | null;
}

interface State {
  openCalls: Map<string, OpenCall>;
  lastFinished: OpenCall[];
  now: string;
  last: MessagePatch | null;
  note: string;
  firstPrompt: string;
  firstOtherWords: string;
}

/** What every format's reader speaks to. It makes the ops that show a transcript, the same ones on every reading. */
export class ConversationBuilder {
  readonly turns: TurnTracker;
  readonly ids: MessageIds;
  readonly facts: Facts;
  readonly #state: State;
  readonly #seenCalls: SeenIds;
  #ops: ReadOp[] = [];

  constructor(memory: ReaderMemory, defaultTime: number) {
    const facts = { name: "", hasSubstance: false, movedTo: null, firstTime: null, lastTime: null };
    this.facts = memory.keep<Facts>("facts", facts);
    this.#state = memory.keep<State>("builder", {
      openCalls: new Map(),
      lastFinished: [],
      now: new Date(defaultTime).toISOString(),
      last: null,
      note: "",
      firstPrompt: "",
      firstOtherWords: "",
    });
    this.#seenCalls = memory.seen("calls");
    this.ids = new MessageIds(memory);
    this.turns = new TurnTracker(memory, () => this.#state.now);
  }

  get title(): string {
    return oneLine(this.facts.name) || this.#state.firstPrompt || this.#state.firstOtherWords;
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
      this.#state.now = CANONICAL_TIME.test(timestamp) ? timestamp : new Date(time).toISOString();
  }

  /** Words to show above the next message. */
  note(text: string): void {
    this.#state.note = text;
  }

  prompt(text: string): void {
    this.turns.begin();
    this.#state.firstPrompt ||= oneLine(text);
    this.#speak("user", "text", text);
  }

  /** Takes back a prompt that has turned out to be injected text, if nothing has come after it. */
  retractPrompt(): void {
    const last = this.#state.last;
    if (last?.role !== "user" || last.kind !== "text") return;
    this.#ops.push({ type: "message.delete", id: last.id });
    this.turns.reuse();
    if (this.#state.firstPrompt === oneLine(last.text ?? "")) this.#state.firstPrompt = "";
    this.#state.last = null;
  }

  /** A slash command or a shell command that the person typed. */
  command(text: string): void {
    this.turns.end();
    this.#state.firstOtherWords ||= oneLine(text);
    this.#add("user", "command", text);
  }

  reply(text: string): void {
    this.#state.firstOtherWords ||= oneLine(text);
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
    const last = this.#state.last;
    if (last?.kind !== "compaction" || (last.text && summary)) this.#add("system", "compaction", summary);
    else if (summary) this.#state.last = this.#put(last, summary, last.data ?? null);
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
    this.#state.openCalls.set(id, { message, data, diffIds });
  }

  /** Adds to a call that is still waiting for its result. */
  annotateCall(id: string, subagent: string): void {
    const call = this.#state.openCalls.get(id);
    if (!call || call.data.subagent === subagent) return;
    call.data.subagent = subagent;
    this.#putCall(call);
  }

  /** A result whose call is missing is shown all the same, and a second result is not. */
  finishCall(id: string, { output, failed, subagent }: ToolResult, name = "Tool"): void {
    if (!this.#state.openCalls.has(id)) this.call({ id, name });
    const call = this.#state.openCalls.get(id);
    if (!call) return;
    this.#state.openCalls.delete(id);
    this.#state.lastFinished = [call, ...this.#state.lastFinished.slice(0, REMEMBERED_CALLS - 1)];
    call.data.output = output;
    call.data.state = failed ? "failed" : "completed";
    if (subagent) call.data.subagent = subagent;
    this.#putCall(call);
    // An edit that failed changed nothing.
    if (failed) for (const diffId of call.diffIds.splice(0)) this.#ops.push({ type: "message.delete", id: diffId });
  }

  /** For news of a failure that comes just after the call's result. False if that has not come yet. */
  failFinishedCall(id: string): boolean {
    const call = this.#state.lastFinished.find(({ data }) => data.callId === id);
    if (!call) return false;
    this.#state.openCalls.set(id, call);
    this.finishCall(id, { output: call.data.output, failed: true });
    return true;
  }

  #putCall({ message, data }: OpenCall): void {
    this.#put(message, "", message.data?.note ? { ...data, note: message.data.note } : data);
    this.turns.extend();
  }

  #speak(role: Role, kind: string, text: string, data: JsonObject | null = null): MessagePatch {
    this.facts.hasSubstance = true;
    return this.#add(role, kind, text, data, this.turns.touch());
  }

  #add(role: Role, kind: string, text: string, data: JsonObject | null = null, turnId = this.turns.id): MessagePatch {
    // A call is known by its own id, whichever of its records comes first.
    const id = this.ids.next(`${role} ${kind}`, data?.callId as string | undefined);
    const fixed = { id, turnId, role, kind, createdAt: this.#state.now };
    this.#state.last = this.#put(fixed, text, this.#state.note ? { ...data, note: this.#state.note } : data, true);
    this.#state.note = "";
    this.facts.firstTime ??= this.#state.now;
    return this.#state.last;
  }

  #put(
    { id, turnId, role, kind, createdAt }: MessagePatch,
    fullText: string,
    fullData: JsonObject | null,
    isNew = false,
  ): MessagePatch {
    const { text, data } = withinLimits({ text: fullText, data: fullData });
    const message = { id, turnId, role, kind, text, data, createdAt, updatedAt: this.#state.now };
    this.#ops.push({ type: "message.put", message, isNew });
    if (this.facts.lastTime === null || this.#state.now > this.facts.lastTime) this.facts.lastTime = this.#state.now;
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
