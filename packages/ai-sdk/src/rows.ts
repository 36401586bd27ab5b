// A UI message is stored as a marker, which has its id, role and metadata, and a message of Rejoin's for each part.
// So its text, reasoning and tools are searched and shown like any others, and text is streamed as appends.
import type { Message, MessagePatch } from "@rejoin/client";
import { getToolName, isToolUIPart, type UIMessage, type UIMessageChunk } from "ai";

export type Part = UIMessage["parts"][number];
type Header = Omit<UIMessage, "parts"> & Notes;
export type Fields = Required<Pick<MessagePatch, "role" | "kind" | "text" | "data" | "status">>;

/** What an answer's stream has said that a UI message has no place for. */
export interface Notes {
  finishReason?: string;
  /** The ids of the tool calls whose input was not valid. Their parts look like those of tools that ran and failed. */
  invalidCalls?: string[];
}

/** A row's `data.ui`. A part names its marker's row, and lacks what its own row holds by itself. */
type Ui = { header: Header } | { of: string; part: Part } | { transient: UIMessageChunk };

export interface StoredMessage {
  message: UIMessage;
  notes: Notes;
  /** Its marker, whose turn is the last that it was the answer of. */
  marker: Message;
  /** One for each part. */
  rows: Message[];
}

/** Any other part's kind is the first word of its type. */
const KINDS: Record<string, string> = { "step-start": "marker", "reasoning-file": "file" };

const TOOL_STATES: Record<string, string> = {
  "input-available": "running",
  "output-available": "completed",
  "output-error": "failed",
  "output-denied": "failed",
};

/** For each state in which a tool waits for the page, the states that the page may move it to. */
const PAGE_ANSWERS: Record<string, string[]> = {
  "approval-requested": ["approval-responded"],
  "approval-responded": ["output-available", "output-error"],
  "input-available": ["output-available", "output-error"],
};

export function markerFields(ui: { header: Header } | { transient: UIMessageChunk }): Fields {
  return { role: "system", kind: "marker", text: "", data: { ui }, status: "complete" };
}

export function partFields(of: string, role: Header["role"], part: Part): Fields {
  if (part.type === "text" || part.type === "reasoning") {
    const { text, ...rest } = part;
    return {
      role,
      kind: part.type,
      text,
      data: { ui: { of, part: rest } },
      status: part.state === "streaming" ? "streaming" : "complete",
    };
  }
  if (isToolUIPart(part)) {
    const { input, output, ...rest } = part;
    const data = { name: getToolName(part), callId: part.toolCallId, state: TOOL_STATES[part.state] ?? "pending" };
    if (part.state !== "input-streaming") {
      return {
        role: "tool",
        kind: "tool",
        text: "",
        data: { ...data, input, output, ui: { of, part: rest } },
        status: "complete",
      };
    }
    // As appends, since a put for each piece of a long input would rewrite all of it.
    const ui = { of, part: { ...rest, rawInput: undefined } };
    return { role: "tool", kind: "tool", text: part.rawInput ?? "", data: { ...data, ui }, status: "streaming" };
  }
  const kind = KINDS[part.type] ?? (part.type.split("-")[0] as string);
  return { role, kind, text: "", data: { ui: { of, part } }, status: "complete" };
}

export function transientOf(row: Message): UIMessageChunk | undefined {
  const ui = uiOf(row);
  return ui && "transient" in ui ? ui.transient : undefined;
}

/** `known` is an earlier result. A message whose rows have not changed keeps its object, which spares React some work. */
export function readMessages(rows: readonly Message[], known: StoredMessage[] = []): StoredMessage[] {
  const groups = new Map<string, { header: Header; marker: Message; rows: Message[] }>();
  for (const row of rows) {
    const ui = uiOf(row);
    if (ui && "header" in ui) groups.set(row.id, { header: ui.header, marker: row, rows: [] });
    else if (ui && "of" in ui) groups.get(ui.of)?.rows.push(row);
  }
  const earlier = new Map(known.map((stored) => [stored.marker, stored]));
  return [...groups.values()].map(({ header: { finishReason, invalidCalls, ...header }, marker, rows }) => {
    const old = earlier.get(marker);
    if (old?.rows.length === rows.length && rows.every((row, index) => row === old.rows[index])) return old;
    return { message: { ...header, parts: rows.map(partOf) }, notes: { finishReason, invalidCalls }, marker, rows };
  });
}

function partOf(row: Message): Part {
  const { part } = uiOf(row) as { part: Part };
  if (part.type === "text" || part.type === "reasoning") {
    // A turn that is cut short ends its rows, and knows nothing of what is in them.
    const wasCut = part.state === "streaming" && row.status !== "streaming";
    return { ...part, text: row.text, ...(wasCut && { state: "done" }) };
  }
  if (!isToolUIPart(part)) return part;
  const { input, output } = row.data ?? {};
  return { ...part, input, output, ...(part.state === "input-streaming" && { rawInput: row.text }) } as Part;
}

function uiOf({ data }: Message): Ui | undefined {
  return typeof data?.ui === "object" ? ((data.ui as Ui | null) ?? undefined) : undefined;
}

/** All that a page may change in a stored message: it answers approvals, and gives its own tools' results. */
export function withPageAnswers(stored: UIMessage, fromPage: UIMessage | undefined): UIMessage {
  const parts = stored.parts.map((part) => {
    if (!isToolUIPart(part)) return part;
    const expected = PAGE_ANSWERS[part.state] ?? [];
    const given = fromPage?.parts.filter(isToolUIPart).find(({ toolCallId }) => toolCallId === part.toolCallId);
    return given && expected.includes(given.state) ? ({ ...given, type: part.type, input: part.input } as Part) : part;
  });
  return parts.every((part, index) => part === stored.parts[index]) ? stored : { ...stored, parts };
}
