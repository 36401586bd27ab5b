// The least that each agent's records need.
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export const jsonl = (...records: unknown[]): string => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export function writeTo(path: string, content: string | Uint8Array): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const secondsIn = (seconds: number): string => new Date(Date.UTC(2026, 0, 1, 0, 0, seconds)).toISOString();

/** Each line is the child of the one before, unless its fields say otherwise. */
export class ClaudeLines {
  readonly id: string;
  readonly #common: object;
  #parentUuid: unknown = null;
  #count = 0;

  constructor(common: { sessionId?: string; cwd?: string; isSidechain?: boolean } = {}) {
    this.id = common.sessionId ?? randomUUID();
    this.#common = { sessionId: this.id, cwd: "/no/such/folder", gitBranch: "main", ...common };
  }

  line(type: string, fields: object = {}): Record<string, unknown> {
    const line = {
      type,
      uuid: randomUUID(),
      parentUuid: this.#parentUuid,
      timestamp: secondsIn(++this.#count),
      ...this.#common,
      ...fields,
    };
    this.#parentUuid = line.uuid;
    return line;
  }

  user(content: unknown, fields: object = {}): Record<string, unknown> {
    return this.line("user", { message: { role: "user", content }, ...fields });
  }

  assistant(block: string | object, message: object = {}, fields: object = {}): Record<string, unknown> {
    const content = [typeof block === "string" ? { type: "text", text: block } : block];
    return this.line("assistant", { message: { id: randomUUID(), role: "assistant", content, ...message }, ...fields });
  }

  call(id: string, name: string, input: object): Record<string, unknown> {
    return this.assistant({ type: "tool_use", id, name, input });
  }

  result(id: string, content: unknown, block: object = {}, fields: object = {}): Record<string, unknown> {
    return this.user([{ type: "tool_result", tool_use_id: id, content, ...block }], fields);
  }

  /** Prompts and replies by turns, as text. */
  chat(...texts: string[]): string {
    return jsonl(...texts.map((text, index) => (index % 2 ? this.assistant(text) : this.user(text))));
  }
}

const codexLine = (type: string, payload: object): object => ({ timestamp: secondsIn(0), type, payload });

export const codexLines = {
  line: codexLine,
  nameOf: (id: string): string => `rollout-2026-01-02T03-04-05-${id}.jsonl`,
  meta: (id: string, fields: object = {}): object =>
    codexLine("session_meta", { id, cwd: "/no/such/folder", ...fields }),
  item: (type: string, fields: object = {}): object => codexLine("response_item", { type, ...fields }),
  event: (type: string, fields: object = {}): object => codexLine("event_msg", { type, ...fields }),
  said: (role: string, text: string): object =>
    codexLine("response_item", { type: "message", role, content: [{ type: "input_text", text }] }),
  tokens: (output_tokens: number, total_tokens: number): object =>
    codexLine("event_msg", {
      type: "token_count",
      info: {
        last_token_usage: { input_tokens: 10, cached_input_tokens: 4, output_tokens },
        total_token_usage: { total_tokens },
      },
    }),
};

/** A Zstandard frame that holds its bytes as they are, since Node 20 has no compressor for the format. */
export function asZstandard(text: string): Buffer {
  const bytes = Buffer.from(text);
  const blockHeader = Buffer.alloc(3);
  blockHeader.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38]), blockHeader, bytes]);
}
