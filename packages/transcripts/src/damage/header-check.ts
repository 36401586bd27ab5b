import type { JsonObject } from "@rejoin/protocol";
import type { Line } from "../read/json-lines.ts";
import type { ReaderMemory } from "../read/memory.ts";
import type { Finding, HeaderRules } from "./finding.ts";

interface State {
  isSettled: boolean;
  hasPassedDamage: boolean;
  findings: Finding[];
}

/** For an agent that loads a file only if it begins with a header. */
export class HeaderCheck {
  readonly #rules: HeaderRules;
  readonly #agent: string;
  readonly #state: State;

  constructor(memory: ReaderMemory, rules: HeaderRules, agent: string) {
    this.#state = memory.keep<State>("header", { isSettled: false, hasPassedDamage: false, findings: [] });
    this.#rules = rules;
    this.#agent = agent;
  }

  get findings(): Finding[] {
    return this.#state.findings;
  }

  /** `records` are the line's own. */
  read(line: Line, [first]: JsonObject[]): void {
    const state = this.#state;
    if (state.isSettled) return;
    if (!first) {
      state.hasPassedDamage ||= line.text.trim() !== "";
      return;
    }
    state.isSettled = true;
    const note = (cause: string, mend: Finding["mend"]): void => {
      const detail = `${this.#agent} cannot load this session at all, because ${cause}.`;
      state.findings.push({ kind: "header", place: { line: 1, start: 0, end: line.place.end }, detail, mend });
    };
    if (!this.#rules.is(first)) {
      const next = Object.fromEntries(Object.entries(first).filter(([, value]) => typeof value !== "object"));
      note("its header is damaged or missing", { type: "addHeader", next });
    } else if (!line.isSound || (state.hasPassedDamage && !this.#rules.mayFollowDamage)) {
      note("its header has stray bytes beside it", { type: "separate" });
    }
  }
}
