import {
  type JsonObject,
  MAX_MESSAGE_BYTES,
  MAX_TURN_ERROR_LENGTH,
  type MessageData,
  type MessagePatch,
  type Role,
  typedContent,
} from "@rejoin/protocol";
import { asText } from "./fields.ts";
import type { ReaderMemory } from "./memory.ts";
import { MessageIds } from "./message-ids.ts";
import type { ReadOp } from "./read-op.ts";
import { ToolCalls, type ToolResult } from "./tool-calls.ts";
import { TurnTracker } from "./turn-tracker.ts";
import { withinLimits } from "./within-limits.ts";

const TITLE_LENGTH = 100;
/** Nearly all are in this form already, and parsing one is slow. */
const CANONICAL_TIME = /^2\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;
const LAST_TIME = Date.UTC(9999, 0);

export type Diff = Omit<MessageData<"diff">, "callId">;
export type PlanEntries = MessageData<"plan">["entries"];

type NamedMessage = MessagePatch & Pick<ReadOp, "agentTurnId">;

export interface ToolCall {
  /** Empty if the record gives none. */
  id: string;
  name: string;
  input?: unknown;
  /** A few words on what it is applied to. */
  subject?: string;
  diffs?: Diff[];
  plan?: PlanEntries;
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
  now: string;
  last: MessagePatch | null;
  plan: MessagePatch | null;
  note: string;
  /** The latest, while it may yet be answered by the agent. */
  command: string;
  firstPrompt: string;
  firstOtherWords: string;
}

/** What every format's reader speaks to. It makes the ops that show a transcript, the same ones on every reading. */
export class ConversationBuilder {
  readonly turns: TurnTracker;
  readonly ids: MessageIds;
  readonly calls: ToolCalls;
  readonly facts: Facts;
  readonly #state: State;
  #ops: ReadOp[] = [];

  constructor(memory: ReaderMemory, defaultTime: number) {
    const facts = { name: "", hasSubstance: false, movedTo: null, firstTime: null, lastTime: null };
    this.facts = memory.keep<Facts>("facts", facts);
    this.#state = memory.keep<State>("builder", {
      now: new Date(defaultTime).toISOString(),
      last: null,
      plan: null,
      note: "",
      command: "",
      firstPrompt: "",
      firstOtherWords: "",
    });
    this.calls = new ToolCalls(memory, {
      put: (message) => this.#put(message),
      remove: (id) => this.#ops.push({ type: "message.delete", id }),
    });
    this.ids = new MessageIds(memory);
    this.turns = new TurnTracker(
      memory,
      () => this.#state.now,
      () => this.calls.abandon(),
    );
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
    if (CANONICAL_TIME.test(timestamp)) this.#state.now = timestamp;
    else {
      const time = Date.parse(timestamp);
      if (time >= 0 && time <= LAST_TIME) this.#state.now = new Date(time).toISOString();
    }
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

  /** Takes back the last message, if what followed has shown it to be something else. */
  retract(isMistaken: (last: MessagePatch) => boolean): boolean {
    const last = this.#state.last;
    if (!last || !isMistaken(last)) return false;
    this.#ops.push({ type: "message.delete", id: last.id });
    if (last.role === "user") this.turns.reuse();
    if (this.#state.firstPrompt === oneLine(last.text ?? "")) this.#state.firstPrompt = "";
    this.#state.note ||= asText(last.data?.note);
    this.#state.last = null;
    return true;
  }

  /** What has been shown so far is another conversation's, and so gives this one no title. */
  forgetTitle(): void {
    Object.assign(this.#state, { command: "", firstPrompt: "", firstOtherWords: "" });
  }

  /** A slash command or a shell command that the person typed. */
  command(text: string): void {
    this.turns.end();
    this.#state.command = oneLine(text);
    this.#state.firstOtherWords ||= this.#state.command;
    this.#add("user", "command", text);
  }

  /** Of a command that ran by itself, with no model. */
  commandOutput(text: string, exitCode = 0): void {
    this.#state.command = "";
    if (exitCode === 0) this.context("Command output", text);
    else this.#add("system", "context", text, { label: `The command failed with exit code ${exitCode}` });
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

  /** Points to another of the agent's sessions. */
  link(text: string, sourceId: string): void {
    this.#add("system", "notice", text, { sourceId });
  }

  fail(error: string): void {
    this.#add("system", "error", error, null, { turnId: this.turns.touch() });
    this.turns.end("failed", error.slice(0, MAX_TURN_ERROR_LENGTH));
  }

  /** Some formats mark one compaction with two records, so neighbours become one divider. */
  compaction(summary: string): void {
    const last = this.#state.last;
    if (last?.kind !== "compaction" || (last.text && summary)) this.#add("system", "compaction", summary);
    else if (summary) this.#state.last = this.#put({ ...last, text: summary });
  }

  image(role: Role, mediaType: string, base64: string): void {
    const data = { mediaType, base64 };
    if (base64.length > MAX_MESSAGE_BYTES - 1024) this.notice("An image is too large to show. It is in the backup.");
    else if (!isImage(data)) this.notice("An image is of a kind that cannot be shown. It is in the backup.");
    else this.#add(role, "image", "", data);
  }

  /** The plan as it stands, for an agent that changes it a step at a time. A turn shows only its latest. */
  plan(entries: PlanEntries): void {
    const shown = this.#state.plan;
    if (shown?.turnId === this.turns.id) this.#put({ ...shown, data: { ...shown.data, entries } });
    else this.#state.plan = this.#add("assistant", "plan", "", { entries });
  }

  hasSeenCall(id: string): boolean {
    return this.calls.has(id);
  }

  call({ id, name, input, subject, diffs = [], plan }: ToolCall): void {
    if (this.hasSeenCall(id)) return;
    const callId = id || undefined;
    const title = subject && `${name}: ${oneLine(subject)}`;
    const data = { name, title: title || undefined, callId, state: "pending", input } as const;
    const message = this.#speak("assistant", "tool", "", data);
    const proposed = diffs.map((diff) =>
      this.#add("assistant", "diff", "", { ...diff, callId }, { status: "interrupted" }),
    );
    if (plan?.length && JSON.stringify(plan).length < 100_000) this.#add("assistant", "plan", "", { entries: plan });
    this.calls.open(id, message, proposed);
  }

  /** Adds to a call that is waiting for its result, or has just had it. */
  annotateCall(id: string, subagent: string): void {
    this.calls.nameSubagent(id, subagent);
  }

  /** A result whose call is missing is shown all the same, and a second result is not. */
  finishCall(id: string, result: ToolResult, name = "Tool"): void {
    if (!this.calls.awaited(id)) this.call({ id, name });
    if (this.calls.finish(id, result)) this.turns.extend();
  }

  #speak(role: Role, kind: string, text: string, data: JsonObject | null = null): MessagePatch {
    this.facts.hasSubstance = true;
    // A command that sets the agent to work says as much about the conversation as a prompt does.
    this.#state.firstPrompt ||= this.#state.command;
    return this.#add(role, kind, text, data, { turnId: this.turns.touch() });
  }

  #add(
    role: Role,
    kind: string,
    text: string,
    data: JsonObject | null = null,
    { turnId = this.turns.id, status = "complete" }: Pick<MessagePatch, "turnId" | "status"> = {},
  ): MessagePatch {
    const { now, note } = this.#state;
    // A call is known by its own id, whichever of its records comes first.
    const id = this.ids.next(`${role} ${kind}`, data?.callId as string | undefined);
    const message = { id, turnId, role, kind, text, data: note ? { ...data, note } : data, status, createdAt: now };
    this.#state.last = this.#put(Object.assign(message, { agentTurnId: this.turns.agentTurnId }), true);
    this.#state.note = "";
    this.facts.firstTime ??= now;
    return this.#state.last;
  }

  /** What it gives is to be put again, with any changes, and so keeps the turn in which it began. */
  #put(whole: NamedMessage, isNew = false): NamedMessage {
    const { id, turnId, role, kind, status, createdAt, agentTurnId } = whole;
    const { text, data } = withinLimits({ text: whole.text ?? "", data: whole.data ?? null });
    const message = { id, turnId, role, kind, text, data, status, createdAt, updatedAt: this.#state.now };
    this.#ops.push({ type: "message.put", message, isNew, agentTurnId });
    if (this.facts.lastTime === null || this.#state.now > this.facts.lastTime) this.facts.lastTime = this.#state.now;
    return { ...message, agentTurnId };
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
