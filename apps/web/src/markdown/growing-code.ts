import { colour, PART_LINES, type Part } from "./colours.ts";
import { groupsOf } from "./groups.ts";

/** The part that is being written, and a whole one before it by which to judge a lead. */
const UNSETTLED_PARTS = 2;

interface Settled {
  source: string;
  parts: Part[];
  /** The sources of the few parts that the rest's colours depend on, such as one that opens a comment or a `<script>`. */
  lead: string[];
}

const NOTHING: Settled = { source: "", parts: [], lead: [] };

/**
 * Colours code as it streams, at a cost that follows what was added. The highlighter cannot resume, so it is given the
 * end of the code, after a lead that brings it to the same state. That is judged by the colours that come out, and a
 * grammar can look further ahead than that: colour the whole once more when it is finished.
 */
export class GrowingCode {
  readonly #language: string;
  #settled = NOTHING;

  constructor(language: string) {
    this.#language = language;
  }

  colour(source: string): Part[] {
    if (!source.startsWith(this.#settled.source)) this.#settled = NOTHING;
    const { parts, lead } = this.#settled;
    const rest = source.slice(this.#settled.source.length);
    const coloured = this.#colourAfter(lead, rest);
    const all = [...parts, ...coloured];
    if (coloured.length > UNSETTLED_PARTS) {
      const passed = groupsOf(PART_LINES, rest.split("\n"))
        .slice(0, -UNSETTLED_PARTS)
        .map((lines) => `${lines.join("\n")}\n`);
      const end = rest.slice(passed.join("").length);
      this.#settled = {
        source: source.slice(0, source.length - end.length),
        parts: all.slice(0, -UNSETTLED_PARTS),
        lead: this.#findLead(lead, passed, end, coloured.slice(-UNSETTLED_PARTS)),
      };
    }
    return all;
  }

  #findLead(lead: string[], passed: string[], end: string, colours: Part[]): string[] {
    const whole = [...lead, ...passed];
    const wanted = JSON.stringify(colours);
    const candidates = [[], lead, ...whole.map((part) => [part]).reverse()];
    return candidates.find((candidate) => JSON.stringify(this.#colourAfter(candidate, end)) === wanted) ?? whole;
  }

  #colourAfter(lead: string[], source: string): Part[] {
    return colour(this.#language, lead.join("") + source).slice(lead.length);
  }
}
