import { AGENT_NAMES, type JsonObject } from "@rejoin/protocol";
import { Chain, type Link } from "../../damage/chain.ts";
import { type DamageFinder, type DamageRules, type Finding, recordsOf } from "../../damage/finding.ts";
import { holdsImageOver } from "../../damage/images.ts";
import { asBlocks, asCount, asObject, asText } from "../../read/fields.ts";
import type { Line } from "../../read/json-lines.ts";
import type { ReaderMemory } from "../../read/memory.ts";

const AGENT = AGENT_NAMES.claude;
/** A line whose parent is missing is joined to the one before it, if they were written this close together. */
const BRIDGE_MS = 5000;
/** In base64. Claude Code fails the prompt rather than send more. */
const MAX_IMAGE_LENGTH = 5 * 1024 * 1024;

export const claudeDamage: DamageRules = {
  createFinder: (memory, limit) => new ClaudeDamage(memory, limit),
  isRecord: (object) => typeof object.type === "string" && ("parentUuid" in object || "sessionId" in object),
};

interface State {
  /** Of the last line that Claude Code reads. */
  timestamp: string;
  /** How much the model was given for its last answer. */
  contextTokens: number;
}

class ClaudeDamage implements DamageFinder {
  readonly #chain: Chain;
  readonly #state: State;

  constructor(memory: ReaderMemory, limit: number) {
    this.#chain = new Chain(memory, { agent: AGENT, idField: "uuid", parentField: "parentUuid", limit });
    this.#state = memory.keep<State>("claude damage", { timestamp: "", contextTokens: 0 });
  }

  read(line: Line): void {
    for (const record of recordsOf(line, claudeDamage)) {
      // A subagent is never resumed from its parent's file, or by a person.
      if (record.isSidechain === true) continue;
      if (asText(record.uuid)) this.#link(record, line);
      else if (record.type === "last-prompt" && record.explicit === true) this.#rewind(asText(record.leafUuid));
    }
  }

  findings(): Finding[] {
    return this.#chain.findings();
  }

  #rewind(leaf: string): void {
    if (leaf) this.#chain.rewindTo(leaf);
    else this.#chain.restart();
  }

  #link(record: JsonObject, line: Line): void {
    const [chain, state] = [this.#chain, this.#state];
    const [id, parent, timestamp] = [asText(record.uuid), asText(record.parentUuid), asText(record.timestamp)];
    const role = roleOf(record);
    // It reads a line's first record, and stops there.
    const isHidden = line.leading === 0 || record !== line.records[0];
    const isBoundary = record.subtype === "compact_boundary";
    const isBridged = (): boolean => {
      const gap = Date.parse(timestamp) - Date.parse(state.timestamp);
      return gap >= 0 && gap <= BRIDGE_MS;
    };
    if (isBoundary) chain.restart();
    chain.add({ id, parent, place: line.place, role, isHidden, flaw: oversizedImageIn(record, line) }, isBridged);
    if (record.isCompactSummary === true) chain.noteSummary();
    if (!isHidden && role !== "aside") state.timestamp = timestamp;

    // Claude Code always writes the field, so lines without it are another program's, and were never linked.
    if (record.parentUuid === undefined) chain.judgeRootOf(id, true);
    // No conversation begins with an answer or with a tool's result.
    if (!parent && (role === "answer" || hasResult(record))) chain.judgeRootOf(id, false);
    if (role === "answer") this.#answer(id, record);
  }

  /** A rewind to the first prompt leaves a line with no parent too, but the model is then given less than before. */
  #answer(id: string, record: JsonObject): void {
    const [chain, state] = [this.#chain, this.#state];
    const { model, usage } = asObject(record.message);
    // Having failed on an image, it leaves that out from then on.
    if (record.isApiErrorMessage === true) chain.forgive("flaw");
    if (model === "<synthetic>") return;
    const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens } = asObject(usage);
    const tokens = asCount(input_tokens) + asCount(cache_creation_input_tokens) + asCount(cache_read_input_tokens);
    // After only one turn, a first prompt that was made longer would pass for the second.
    chain.judgeRootOf(id, tokens > 0 && (tokens < state.contextTokens || chain.turns <= 2));
    state.contextTokens = tokens;
  }
}

function roleOf(record: JsonObject): Link["role"] {
  if (record.type === "assistant") return "answer";
  if (record.type === "user")
    return record.isMeta || record.isCompactSummary || hasResult(record) ? "message" : "prompt";
  return record.type === "progress" ? "aside" : "other";
}

function hasResult({ message }: JsonObject): boolean {
  return asBlocks(asObject(message).content).some(({ type }) => type === "tool_result");
}

function oversizedImageIn({ message }: JsonObject, { text, place }: Line): Finding | undefined {
  if (text.length <= MAX_IMAGE_LENGTH || !holdsImageOver(MAX_IMAGE_LENGTH, asObject(message).content)) return undefined;
  const detail = `${AGENT} would fail its next prompt, because an image on line ${place.line} is too large to send.`;
  return { kind: "image", place, detail, mend: { type: "dropImages", longerThan: MAX_IMAGE_LENGTH } };
}
