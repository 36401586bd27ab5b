import { isDeepStrictEqual } from "node:util";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Answer, TurnNote } from "@rejoin/link";
import {
  Context,
  Cost,
  MAX_DATA_DEPTH,
  type MessageData,
  nestsWithin,
  type TypedContent,
  typedContent,
} from "@rejoin/protocol";
import * as z from "zod";
import type { AgentEvent } from "../agent.ts";
import { diffsOf, type FileChange, FileChanges } from "./file-changes.ts";

/** Of any one value. Two of these fit in a message, even if every character needs escaping. */
const MAX_LENGTH = 500_000;
const MAX_TITLE_LENGTH = 10_000;
const MAX_PLAN_ENTRIES = 100;
const CUT = "\n\n[The rest is too long to show.]";

const STATES = { pending: "pending", in_progress: "running", completed: "completed", failed: "failed" } as const;
const STATUSES = { pending: "streaming", running: "streaming", completed: "complete", failed: "failed" } as const;

/** The model that Claude Code really used. Its model option may say only "default". */
const ClaudeModel = z.object({ "_claude/model": z.string().max(1000) });
const Plan = z.object({ plan: z.string() });
/** Codex sends a command's output in no other way. */
const TerminalOutput = z.object({ terminal_output_delta: z.object({ data: z.string() }) });
const Exit = z.object({ exit_code: z.int() });

export const terminalOutputOf = (meta: unknown): string | undefined =>
  TerminalOutput.safeParse(meta).data?.terminal_output_delta.data;

/** Turns one turn's session updates into events. */
export class SessionUpdates {
  /** An update holds only the fields that have changed. */
  readonly #calls = new Map<string, acp.ToolCallUpdate>();
  readonly #outputLengths = new Map<string, number>();
  readonly #changes: FileChanges;
  readonly #leftOpen: Set<string>;
  readonly #noted: TurnNote = {};
  #images = 0;

  /**
   * `leftOpen` is shared by a session's turns. It has the ids of calls that outlasted their turn, such as a dev
   * server's.
   */
  constructor(folder: string, leftOpen: Set<string>) {
    this.#changes = new FileChanges(folder);
    this.#leftOpen = leftOpen;
  }

  get unfinished(): acp.ToolCallUpdate[] {
    return [...this.#calls.values()].filter(({ status }) => status !== "completed" && status !== "failed");
  }

  read(update: acp.SessionUpdate): AgentEvent[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        // After a broken stream, Gemini CLI begins its reply again.
        return [
          ...(update._meta?.reset === true ? [{ type: "retract" } as const] : []),
          ...this.#chunk("text", update),
        ];
      case "agent_thought_chunk":
        return this.#chunk("reasoning", update);
      case "tool_call":
        return this.#call(update);
      case "tool_call_update":
        return this.#leftOpen.has(update.toolCallId) && !this.#calls.has(update.toolCallId) ? [] : this.#call(update);
      case "plan": {
        const entries = update.entries
          .slice(0, MAX_PLAN_ENTRIES)
          .map(({ content, status }) => ({ text: clip(content, MAX_TITLE_LENGTH), state: STATES[status] }));
        return entries.length > 0
          ? [{ type: "content", key: "plan", content: { kind: "plan", data: { entries } } }]
          : [];
      }
      case "usage_update":
        return this.#usage(update);
      case "cursor_update": {
        // Claude Code and Codex mark the start of each turn but the first, by the id that it has in their transcripts.
        const agentTurnId = /^before:(.{1,200})$/.exec(update.cursorId)?.[1];
        return agentTurnId ? [{ type: "note", note: { agentTurnId } }] : [];
      }
      case "notice":
        return [{ type: "notice", text: clip([update.title, update.description].filter(Boolean).join(" ")) }];
      default:
        return [];
    }
  }

  /** The call, as far as the request tells of it, and then the question. */
  ask({ toolCall, options }: acp.RequestPermissionRequest, onAnswer: (answer: Answer) => void): AgentEvent[] {
    // Claude Code leaves its plan out of the request to approve that plan.
    const earlier = this.#calls.get(toolCall.toolCallId);
    const plan = [toolCall, earlier].map((one) => Plan.safeParse(one?.rawInput).data?.plan).find(Boolean);
    const events = this.#call(toolCall);
    const call = this.#calls.get(toolCall.toolCallId) ?? toolCall;
    const data: MessageData<"permission"> = {
      title: clip(call.title || call.name || "The agent asks for permission", MAX_TITLE_LENGTH),
      callId: call.toolCallId,
      options: options.map(({ optionId, name, kind }) => ({
        id: optionId,
        label: name,
        effect: kind.startsWith("allow") ? "allow" : "reject",
        lasting: kind.endsWith("always"),
      })),
      state: "waiting",
    };
    if (call.kind === "switch_mode")
      return [
        ...events,
        { type: "question", data: { ...data, isPlan: true }, text: clip(plan ?? textOf(call)), onAnswer },
      ];
    // A title is the agent's own summary, so what would really run is shown beside it.
    const { command } = z.object({ command: z.string() }).safeParse(call.rawInput).data ?? {};
    const details = [command === call.title ? "" : command, textOf(call)].filter(Boolean).join("\n\n");
    return [...events, { type: "question", data, text: clip(details), onAnswer }];
  }

  /**
   * Marks open calls as interrupted. Otherwise they would complete with their turn, and a rejected edit would look
   * made.
   */
  closeUnfinished(): AgentEvent[] {
    for (const { toolCallId } of this.unfinished) this.#leftOpen.add(toolCallId);
    return this.unfinished.flatMap((call) => this.#show(call).map((event) => ({ ...event, status: "interrupted" })));
  }

  /** Only what is new, since each note is a change to the turn's row. */
  #usage(update: acp.UsageUpdate): AgentEvent[] {
    const said: TurnNote = {
      context: Context.safeParse(update).data,
      cost: Cost.safeParse(update.cost).data,
      model: ClaudeModel.safeParse(update._meta).data?.["_claude/model"],
    };
    const isNew = ([name, value]: [string, unknown]): boolean =>
      value !== undefined && !isDeepStrictEqual(value, this.#noted[name as keyof TurnNote]);
    const note = Object.fromEntries(Object.entries(said).filter(isNew));
    Object.assign(this.#noted, note);
    return Object.keys(note).length > 0 ? [{ type: "note", note }] : [];
  }

  #chunk(kind: "text" | "reasoning", { content, messageId }: acp.ContentChunk): AgentEvent[] {
    if (content.type === "image") return [this.#image(content)];
    return [{ type: "delta", kind, text: wordsOf(content), key: messageId ?? undefined }];
  }

  #image({ mimeType: mediaType, data: base64 }: acp.ImageContent): AgentEvent {
    try {
      if (base64.length > 10 * MAX_LENGTH) throw new RangeError();
      const content = typedContent({ kind: "image", data: { mediaType, base64 } }) as TypedContent;
      return { type: "content", key: `image ${++this.#images}`, content };
    } catch {
      return { type: "notice", text: "An image is too large to show, or of a kind that cannot be." };
    }
  }

  #call({ _meta, ...update }: acp.ToolCallUpdate & { sessionUpdate?: string }): AgentEvent[] {
    const { sessionUpdate: _, toolCallId: callId, ...fields } = update;
    const changes = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
    const known = this.#calls.get(callId);
    const call: acp.ToolCallUpdate = { ...known, ...Object.fromEntries(changes), toolCallId: callId };
    if (_meta?.terminal_exit) call._meta = { terminal_exit: _meta.terminal_exit };
    // Some agents leave a call's diffs out of the update that ends it.
    if (diffsOf(call).length === 0) call.content = [...(call.content ?? []), ...diffsOf(known)];
    this.#calls.set(callId, call);

    const key = keyOf(call);
    const output = this.#output(key, terminalOutputOf(_meta));
    const shown = changes.length > 0 || !known ? this.#show(call) : [];
    // Output is appended to the call's message, which must exist and still be open.
    return known ? [...output, ...shown] : [...this.#show({ ...call, status: "pending" }), ...output, ...shown];
  }

  #show(call: acp.ToolCallUpdate): AgentEvent[] {
    return showCall(call, this.#changes.of(call));
  }

  #output(key: string, text = ""): AgentEvent[] {
    const length = this.#outputLengths.get(key) ?? 0;
    this.#outputLengths.set(key, length + text.length);
    return text && length <= MAX_LENGTH ? [{ type: "output", key, text: clip(text, MAX_LENGTH - length) }] : [];
  }
}

const keyOf = ({ toolCallId }: acp.ToolCallUpdate): string => `call ${toolCallId}`;

function showCall(call: acp.ToolCallUpdate, changes: FileChange[]): AgentEvent[] {
  const key = keyOf(call);
  const state = STATES[call.status ?? "pending"];
  const status = STATUSES[state];
  const data: MessageData<"tool"> = {
    name: clip(call.name || call.kind || "Tool", MAX_TITLE_LENGTH),
    title: call.title ? clip(call.title, MAX_TITLE_LENGTH) : undefined,
    callId: call.toolCallId,
    state,
    exitCode: Exit.safeParse(call._meta?.terminal_exit ?? call.rawOutput).data?.exit_code,
    input: clipValue(call.rawInput),
    output: clipValue(typeof call.rawOutput === "string" ? call.rawOutput : textOf(call) || call.rawOutput),
  };
  const diffs = changes.map((change, index): AgentEvent => {
    const texts = { ...aroundChange(change), callId: call.toolCallId };
    return { type: "content", key: `diff ${index} of ${key}`, content: { kind: "diff", data: texts }, status };
  });
  return [{ type: "content", key, content: { kind: "tool", data }, status }, ...diffs];
}

/** A diff can hold a whole file twice. Of a large one, only the part from where the two differ is kept. */
function aroundChange(change: FileChange): FileChange {
  const [oldText, newText] = [change.oldText ?? "", change.newText ?? ""];
  if (Math.max(oldText.length, newText.length) <= MAX_LENGTH) return change;
  let same = 0;
  while (same < newText.length && oldText[same] === newText[same]) same++;
  const start = same && newText.lastIndexOf("\n", same - 1) + 1;
  const rest = (text: string | null): string | null => text && clip(text.slice(start));
  return {
    ...change,
    oldText: rest(change.oldText),
    newText: rest(change.newText),
    excerpt: true,
    firstLine: undefined,
  };
}

function textOf({ content }: acp.ToolCallUpdate): string {
  return (content ?? []).flatMap((part) => (part.type === "content" && wordsOf(part.content)) || []).join("\n");
}

function wordsOf(block: acp.ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource") return "text" in block.resource ? block.resource.text : block.resource.uri;
  return block.type === "resource_link" ? block.uri : "";
}

function clip(text: string, length = MAX_LENGTH): string {
  return text.length > length ? text.slice(0, length) + CUT : text;
}

function clipValue(value: unknown): unknown {
  if (!nestsWithin(value, MAX_DATA_DEPTH - 1)) return "[Nested too deeply to show.]";
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return text.length > MAX_LENGTH ? clip(text) : value;
}
