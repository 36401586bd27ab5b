import { AGENT_NAMES, type JsonObject } from "@rejoin/protocol";
import type { DamageFinder, DamageRules, Finding } from "../../damage/finding.ts";
import { asObject, asText } from "../../read/fields.ts";
import type { Line, LinePlace } from "../../read/json-lines.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import { isMessage, isSessionContext, isSummary, messagesIn, partsOf, textOf } from "./records.ts";

interface State {
  /** The last answer that the model has been given, or had been given when the history was emptied. */
  answerId: string;
  /** Nothing has been said since the person went back. */
  isRewound: boolean;
  findings: Finding[];
}

export const geminiDamage: DamageRules = {
  createFinder: (memory, limit) => new GeminiDamage(memory, limit),
  isRecord: isMessage,
};

/** A `$set` of the messages replaces all of them. Some versions write an empty one as they resume a session. */
class GeminiDamage implements DamageFinder {
  readonly #state: State;
  readonly #limit: number;

  constructor(memory: ReaderMemory, limit: number) {
    this.#state = memory.keep<State>("wipes", { answerId: "", isRewound: false, findings: [] });
    this.#limit = limit;
  }

  read({ records: [record], isSound, place }: Line): void {
    // Gemini CLI passes over a line that it cannot parse.
    if (!record || !isSound) return;
    const state = this.#state;
    const messages = messagesIn(record).filter(({ content }) => !isSessionContext(textOf(partsOf(content))));
    if (Array.isArray(asObject(record.$set).messages)) this.#replace(messages, place);
    else if (messages.some(isSummary)) state.findings = [];

    const answer = messages.findLast(({ type }) => type === "gemini");
    if (answer && state.findings.length === 0) state.answerId = asText(answer.id);
    if (record.$rewindTo || isMessage(record)) state.isRewound = !isMessage(record);
  }

  findings(): Finding[] {
    return this.#state.findings;
  }

  #replace(messages: JsonObject[], place: LinePlace): void {
    const state = this.#state;
    const isWiped = state.findings.length > 0 || (messages.length === 0 && state.answerId !== "" && !state.isRewound);
    if (!isWiped || messages.some((message) => message.id === state.answerId || isSummary(message))) {
      Object.assign(state, { answerId: "", findings: [] });
    } else if (state.findings.length < this.#limit) {
      // Each later list was made without the lost turns, so it would take them away again.
      const line = state.findings[0]?.place.line ?? place.line;
      const detail = `${AGENT_NAMES.gemini} would forget every turn before line ${line}, because it emptied its history there.`;
      state.findings.push({ kind: "wipe", place, detail, mend: { type: "unpack", outer: "$set", list: "messages" } });
    }
  }
}
