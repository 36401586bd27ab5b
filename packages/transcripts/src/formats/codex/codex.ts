import { join, posix } from "node:path";
import type { JsonObject } from "@rejoin/protocol";
import { readSmallFile } from "../../disk/source-file.ts";
import { asCount, asObject, asText, isObject, parseObject, textsOf } from "../../read/fields.ts";
import { findByName, inFiles } from "../../storage/files.ts";
import { type Format, type Header, type HeaderReader, isUuid, UUID, variable } from "../format.ts";
import { codexCopying } from "./codex-copying.ts";
import { codexDamage } from "./codex-damage.ts";
import { reindex } from "./codex-index.ts";
import { CodexReader } from "./codex-reader.ts";
import { parentOf } from "./copied-history.ts";
import { eventOf } from "./events.ts";

const SIGNED_TYPES: unknown[] = ["session_meta", "response_item", "event_msg"];
const UNWRAPPED_TYPES: unknown[] = ["message", "reasoning", "function_call"];

const rootsIn = (home: string): [string, string] => [join(home, "sessions"), join(home, "archived_sessions")];
const homeOf = (path: string): string | undefined => /^(.*)\/(archived_)?sessions\//.exec(path)?.[1];

export const codex: Format = {
  unsigned: "It has no session_meta, response_item or event_msg line with a payload.",
  roots: (environment) => rootsIn(variable(environment, "CODEX_HOME") ?? join(environment.home, ".codex")),
  storage: inFiles({ endings: [".jsonl", ".jsonl.zst"] }),
  createHeaderReader: (path) => new CodexHeader(path),
  createReader: (conversation, { isSubagent, memory }) => new CodexReader(conversation, memory, isSubagent),

  /** Most records have no id. A migration gives them new ordinals, and gives events new ids. */
  keyOf({ type, timestamp, payload }) {
    const isEvent = type === "event_msg";
    const { type: kind, role, id, call_id } = isEvent ? eventOf(asObject(payload)) : asObject(payload);
    const mark = (!isEvent && (asText(id) || asText(call_id))) || asText(timestamp);
    return mark && `${asText(type)} ${asText(kind)} ${asText(role)} ${mark}`;
  },

  foldersAround(path) {
    const home = homeOf(path);
    return home === undefined ? [path.replace(/(\/\d{4}\/\d\d\/\d\d)?\/[^/]*$/, "")] : rootsIn(home);
  },

  /** The last name in the index wins. */
  async findTitle(path) {
    const [sessionId = path] = posix.basename(path).match(UUID) ?? [];
    const home = homeOf(path);
    const index = (home !== undefined && (await readSmallFile(`${home}/session_index.jsonl`))) || "";
    const at = index.lastIndexOf(JSON.stringify(sessionId));
    const [line = ""] = at < 0 ? [] : index.slice(index.lastIndexOf("\n", at) + 1).split("\n", 1);
    return asText(parseObject(line)?.thread_name) || null;
  },

  sessions: {
    variable: "CODEX_HOME",
    isId: isUuid,
    // It also resumes a thread by its name.
    otherIds: "indeterminate",
    find: findByName({
      depth: { least: 0, most: 3 },
      isFileOf: (sessionId, name) =>
        /^rollout-.*\.jsonl(\.zst)?$/.test(name) && name.match(UUID)?.[0] === sessionId.toLowerCase(),
    }),
  },

  copying: codexCopying,
  // Work can go on only once every window that is full has reset.
  resetIn({ payload }) {
    const windows = Object.values(asObject(asObject(payload).rate_limits)).map(asObject);
    return Math.max(0, ...windows.map((one) => (Number(one.used_percent) >= 100 ? asCount(one.resets_at) : 0)));
  },
  damage: codexDamage,
  reindex,
  resumeCommand: (sessionId) => ["codex", "resume", sessionId],
};

class CodexHeader implements HeaderReader {
  signed = false;
  readonly #name: string;
  /** Only the first identifies the file. A later one can be a copy of its parent's. */
  #meta: JsonObject | undefined;
  #isFirst = true;
  #workspace = "";

  constructor(path: string) {
    this.#name = posix.basename(path).replace(/\.jsonl(\.zst)?$/, "");
  }

  get complete(): boolean {
    return this.signed && this.#workspace !== "";
  }

  read(record: JsonObject): void {
    const payload = asObject(record.payload);
    const isBareHeader = this.#isFirst && !record.type && asText(record.id) && asText(record.timestamp);
    this.#isFirst = false;
    if (isBareHeader) this.#meta = record;
    else if (record.type === "session_meta") this.#meta ??= payload;

    // Any log could begin with an id and a timestamp, so the unwrapped layout must show more than that.
    const isUnwrapped = this.#meta && (UNWRAPPED_TYPES.includes(record.type) || "instructions" in this.#meta);
    this.signed ||= Boolean(isUnwrapped) || (SIGNED_TYPES.includes(record.type) && isObject(record.payload));
    const environment = textsOf(record.content ?? payload.content).find((text) =>
      text.includes("<environment_context>"),
    );
    this.#workspace ||=
      asText(payload.cwd) || (/(?:<cwd>|Current working directory: )([^<\n]+)/.exec(environment ?? "")?.[1] ?? "");
  }

  header(): Header {
    const meta = this.#meta ?? {};
    const [namedThread, namedRollout] = this.#name.match(UUID) ?? [];
    const threadId = asText(meta.id) || (namedThread ?? this.#name);
    const base = asObject(meta.history_base);
    const date = /^rollout-(\d{4})-(\d\d)-(\d\d)T/.exec(this.#name)?.slice(1) ?? [];
    return {
      // A reverted thread has several files, which only their rollout ids tell apart.
      sourceId: namedRollout ?? threadId,
      sessionId: threadId,
      parentSourceId: parentOf(meta) || null,
      base: asText(base.thread_id) ? { sourceId: asText(base.thread_id), bytes: asCount(base.end_byte_offset) } : null,
      workspace: this.#workspace || null,
      branch: asText(asObject(meta.git).branch) || null,
      ownPath: [...date, `${this.#name}.jsonl`].join("/"),
    };
  }
}
