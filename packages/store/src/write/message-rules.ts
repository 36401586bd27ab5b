// What a put, an append and a delete do to one message.
import { MAX_MESSAGE_BYTES, type MessagePatch, RejoinError, typedContent } from "@rejoin/protocol";
import { jsonText } from "../json-text.ts";
import type { MessageRow } from "../schema.ts";

export interface MessageState {
  /** The row with its stored pieces counted in. Its `text` and `data` are there only if `whole`. */
  row: MessageRow;
  /** An append needs only the message's size, so a long answer is not read again for every token. */
  whole: boolean;
  /** All that this batch has appended since `row`, which is stored as one piece. */
  piece: Pick<MessageRow, "seq" | "length" | "bytes" | "updatedAt" | "text"> | null;
}

export function put(state: MessageState, patch: MessagePatch, seq: number, now: Date): MessageState {
  const { row, piece, whole } = state;
  if (!whole) throw new Error(`Message "${row.id}" was put by a mutation that did not ask for it whole.`);
  for (const field of ["role", "kind"] as const) {
    if (patch[field] !== undefined && patch[field] !== row[field]) {
      throw new RejoinError("conflict", `The ${field} of message "${row.id}" cannot change.`);
    }
  }
  if (patch.data) typedContent({ kind: row.kind, data: patch.data });

  const text = patch.text ?? row.text + (piece?.text ?? "");
  const data = patch.data === undefined ? row.data : patch.data;
  const bytes = withinLimit(row.id, Buffer.byteLength(text) + (data ? Buffer.byteLength(jsonText(data)) : 0));
  const changed = {
    ...row,
    seq,
    text,
    data,
    bytes,
    length: text.length,
    turnId: patch.turnId === undefined ? row.turnId : patch.turnId,
    status: patch.status ?? row.status,
    createdAt: patch.createdAt ? new Date(patch.createdAt) : row.createdAt,
    updatedAt: patch.updatedAt ? new Date(patch.updatedAt) : now,
  };
  return { row: changed, whole, piece: null };
}

export function append(state: MessageState, text: string, seq: number, now: Date): MessageState {
  const { row, piece } = state;
  if (row.status !== "streaming") {
    throw new RejoinError("conflict", `Message "${row.id}" is ${row.status}; only a streaming one takes appends.`);
  }
  const { length, bytes } = piece ?? row;
  return {
    row,
    whole: state.whole,
    piece: {
      seq,
      text: (piece?.text ?? "") + text,
      length: length + text.length,
      bytes: withinLimit(row.id, bytes + Buffer.byteLength(text)),
      updatedAt: now,
    },
  };
}

export function tombstone({ row }: MessageState, seq: number, now: Date): MessageState {
  const emptied = { text: "", data: null, length: 0, bytes: 0, status: "complete" } as const;
  return { row: { ...row, ...emptied, deleted: true, seq, updatedAt: now }, whole: true, piece: null };
}

function withinLimit(id: string, bytes: number): number {
  if (bytes <= MAX_MESSAGE_BYTES) return bytes;
  throw new RejoinError("too_large", `Message "${id}" would be ${bytes} bytes; the limit is ${MAX_MESSAGE_BYTES}.`);
}
