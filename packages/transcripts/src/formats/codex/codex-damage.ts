import { AGENT_NAMES, type JsonObject } from "@rejoin/protocol";
import {
  type DamageFinder,
  type DamageRules,
  type Finding,
  type HeaderRules,
  recordsOf,
} from "../../damage/finding.ts";
import { HeaderCheck } from "../../damage/header-check.ts";
import { replaceLoneSurrogates } from "../../damage/surrogates.ts";
import { asCount, asObject, asText, isObject } from "../../read/fields.ts";
import { type Line, splitLine } from "../../read/json-lines.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import type { SeenIds } from "../../read/seen-ids.ts";
import { findLostBase } from "./lost-base.ts";

const AGENT = AGENT_NAMES.codex;
/** The events from which Codex shows a session's history. The model is given items, and never these. */
const SHOWN_EVENTS: unknown[] = ["item_completed", "user_message", "agent_message"];

const header: HeaderRules = {
  is: ({ type, payload }) => type === "session_meta" && asText(asObject(payload).id) !== "",
  // A migration numbers the lines, and writes a header that says so.
  fits: (record, next) => header.is(record) && "ordinal" in record === "ordinal" in next,
  mayFollowDamage: false,
  async rebuild({ sessionId, workspace, file, listOthers }, next) {
    const { timestamp, ordinal } = next;
    const payload = { id: sessionId, timestamp, cwd: workspace ?? "/", originator: "rejoin", cli_version: "0.0.0" };
    if (ordinal === undefined) return { timestamp, type: "session_meta", payload };
    const base = await findLostBase(file, next, await listOthers());
    const history = { history_mode: "paginated", ...(base && { history_base: { ...base } }) };
    return {
      timestamp,
      ordinal: base?.end_ordinal_exclusive ?? 0,
      type: "session_meta",
      payload: { ...payload, ...history },
    };
  },
};

export const codexDamage: DamageRules = {
  createFinder: (memory, limit) => new CodexDamage(memory, limit),
  isRecord: ({ timestamp, payload }) => typeof timestamp === "string" && isObject(payload),
  header,
};

interface State {
  /** The layout of 2025, with no envelopes, is not judged. */
  layout: "unknown" | "wrapped" | "unwrapped";
  turn: number;
  found: { finding: Finding; key: string; turn: number }[];
}

/** A rollout is a list, so a line that Codex cannot parse costs only itself, unless it is the first. */
class CodexDamage implements DamageFinder {
  readonly #header: HeaderCheck;
  readonly #items: SeenIds;
  readonly #limit: number;
  readonly #state: State;

  constructor(memory: ReaderMemory, limit: number) {
    this.#state = memory.keep<State>("codex damage", { layout: "unknown", turn: 0, found: [] });
    this.#header = new HeaderCheck(memory, header, AGENT);
    this.#items = memory.seen("codex items");
    this.#limit = limit;
  }

  read(line: Line): void {
    const state = this.#state;
    const records = recordsOf(line, codexDamage);
    if (state.layout === "unknown" && records[0]) state.layout = isObject(records[0].payload) ? "wrapped" : "unwrapped";
    if (state.layout === "unwrapped") return;
    this.#header.read(line, records);
    for (const record of records) {
      this.#passOverHistory(record);
      const own = line.isSound ? line : splitLine(line.text).found[line.records.indexOf(record)];
      this.#judge(record, own?.text ?? "", line);
    }
  }

  findings(): Finding[] {
    return [...this.#header.findings, ...this.#state.found.map(({ finding }) => finding)];
  }

  /** Damage is harmless in what a compaction has replaced, or the person has taken back. */
  #passOverHistory({ type, payload }: JsonObject): void {
    const state = this.#state;
    const { type: event, num_turns } = asObject(payload);
    if (event === "task_started") state.turn++;
    else if (event === "thread_rolled_back") state.turn -= asCount(num_turns);
    else if (type !== "compacted") return;
    state.found = state.found.filter(
      ({ finding, turn }) => finding.kind === "header" || (type !== "compacted" && turn <= state.turn),
    );
  }

  #judge(record: JsonObject, text: string, { place, isSound }: Line): void {
    const state = this.#state;
    const what = nameOf(record);
    const isHeader = place.line === 1 && header.is(record);
    if (!what && !isHeader) return;
    const key = keyOf(record, text);
    const note = (kind: string, detail: string, mend: Finding["mend"]): void => {
      const finding = { kind: isHeader ? "header" : kind, place, detail: `${AGENT} ${detail}.`, mend };
      if (state.found.length < this.#limit) state.found.push({ finding, key, turn: state.turn });
    };
    const verb = record.type === "event_msg" ? "not show" : "forget";
    const harm = isHeader ? "cannot load this session at all" : `would ${verb} ${what} on line ${place.line}`;

    const hasLoneSurrogate = replaceLoneSurrogates(text) !== text;
    if (isSound && !hasLoneSurrogate) {
      if (!key) return;
      if (!this.#items.add(key)) {
        note("repeat", `would send ${what} twice with every prompt, because line ${place.line} repeats it`, {
          type: "remove",
        });
      } else if (state.found.length > 0) {
        // A write that was cut off has been made again.
        state.found = state.found.filter((one) => one.key !== key);
      }
    } else if (!this.#items.has(key)) {
      if (hasLoneSurrogate)
        note("text", `${harm}, because it holds half of a character`, { type: "replaceSurrogates" });
      if (!isSound && !isHeader)
        note("glued", `${harm}, because something else is in the way on that line`, { type: "separate" });
    }
  }
}

/** Null for a record that neither the model nor the person would miss. */
function nameOf({ type, payload }: JsonObject): string | null {
  const { type: kind, role } = asObject(payload);
  if (type === "compacted") return "its summary of earlier turns";
  if (type === "event_msg") return SHOWN_EVENTS.includes(kind) ? "a part of its history" : null;
  if (type !== "response_item") return null;
  if (asText(kind).endsWith("_output")) return "a tool's result";
  if (asText(kind).endsWith("_call")) return "a tool call";
  if (role === "user") return "a prompt";
  return role === "assistant" ? "a reply" : "a message";
}

/** With its time and its length, so that only a copy of a whole line matches. Empty unless it is an item with an id. */
function keyOf({ type, timestamp, payload }: JsonObject, text: string): string {
  const { type: kind, id, call_id } = asObject(payload);
  const mark = type === "response_item" && (asText(id) || asText(call_id));
  return mark ? `${asText(kind)} ${mark} ${asText(timestamp)} ${text.trim().length}` : "";
}
