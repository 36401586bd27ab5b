import type { LinePlace } from "../read/json-lines.ts";
import type { ReaderMemory } from "../read/memory.ts";
import type { SeenIds } from "../read/seen-ids.ts";
import type { Finding } from "./finding.ts";

export interface Link {
  id: string;
  /** Empty if it names none. */
  parent: string;
  place: LinePlace;
  /** `other` can be passed through but not resumed from, and `aside` is never made a parent by a mend. */
  role: "prompt" | "answer" | "message" | "other" | "aside";
  /** It shares its line with something else, so the agent does not read it. */
  isHidden: boolean;
  /** What is wrong with the record itself, if the agent comes to it. */
  flaw?: Finding;
}

/** A record at which the agent's walk goes wrong. */
interface Mark {
  /** Of the set of records whose walk comes to this mark before any other. */
  name: string;
  /** A `root` may be where the person began afresh. `fresh` is one that is known to be. */
  cause: "orphan" | "hidden" | "flaw" | "root" | "fresh" | "wrongRoot" | "forgiven";
  link: Link;
  /** Where the walk goes on, or would if this were mended. */
  above: { id: string; line: number };
  /** What is above, in words. Empty if the agent gets to it. */
  loss: string;
}

interface State {
  marks: Mark[];
  marksMade: number;
  leaf: string;
  previous: Mark["above"];
  turns: number;
  isAsked: boolean;
  hasSummary: boolean;
}

interface ChainOptions {
  agent: string;
  idField: string;
  parentField: string;
  limit: number;
}

/**
 * An agent whose records form a tree resumes by walking from the newest towards the root. This finds where that walk
 * goes wrong. It keeps no links, but only which records are below each mark, so a sound file costs one set of ids.
 */
export class Chain {
  readonly #memory: ReaderMemory;
  readonly #options: ChainOptions;
  readonly #ids: SeenIds;
  readonly #state: State;

  constructor(memory: ReaderMemory, options: ChainOptions) {
    const counts = { marksMade: 0, turns: 0, isAsked: false, hasSummary: false };
    this.#state = memory.keep<State>("chain", { ...counts, marks: [], leaf: "", previous: { id: "", line: 0 } });
    this.#memory = memory;
    this.#options = options;
    this.#ids = memory.seen("chain");
  }

  /** How many prompts have been answered since it last began. */
  get turns(): number {
    return this.#state.turns;
  }

  /** `isBridged` says whether the agent would go on to the record before this one, if it could not find the parent. */
  add(link: Link, isBridged = (): boolean => false): void {
    const { id, role, place } = link;
    const state = this.#state;
    const hasParent = this.#ids.has(link.parent);
    if (!this.#ids.add(id)) {
      // A write that was cut off has been made again.
      if (!link.isHidden) this.forgive("hidden", (marked) => marked.id === id);
      return;
    }
    if (role === "answer" && state.isAsked) Object.assign(state, { turns: state.turns + 1, isAsked: false });
    const mark = this.#placeUnderMark(link, hasParent, isBridged);
    if (mark) this.#memory.seen(mark.name).add(id);
    // A parent can be written just after its child.
    else if (state.marks.length > 0) this.forgive("orphan", (child) => child.parent === id);

    state.isAsked ||= role === "prompt";
    if (role !== "aside") state.previous = { id, line: place.line };
    if (role !== "aside" && role !== "other") state.leaf = id;
  }

  /** The agent will resume from this record, although it is not the newest. */
  rewindTo(id: string): void {
    if (this.#ids.has(id)) this.#state.leaf = id;
  }

  /** Nothing before this point matters to a resume any more. */
  restart(): void {
    Object.assign(this.#state, { marks: [], turns: 0, isAsked: false, hasSummary: false });
  }

  /** The last record stands for the turns before a restart. */
  noteSummary(): void {
    this.#state.hasSummary = true;
  }

  /** If the record is below one that names no parent, decides whether that was meant. */
  judgeRootOf(id: string, isMeant: boolean): void {
    const mark = this.#markAbove(id);
    if (mark?.cause !== "root") return;
    mark.cause = isMeant ? "fresh" : "wrongRoot";
    if (isMeant) Object.assign(this.#state, { turns: 1, hasSummary: false });
  }

  /** For marks that have turned out to be harmless. One is kept while it leads on to another. */
  forgive(cause: Mark["cause"], applies = (_link: Link): boolean => true): void {
    const state = this.#state;
    for (const mark of state.marks.filter((one) => one.cause === cause && applies(one.link))) {
      if (cause === "orphan") mark.above = { ...mark.above, id: mark.link.parent };
      if (this.#markBefore(mark)) mark.cause = "forgiven";
      else state.marks = state.marks.filter((other) => other !== mark);
    }
  }

  /** Only those on the way from the newest record. */
  findings(): Finding[] {
    const findings: Finding[] = [];
    const passed = new Set<Mark>();
    for (let mark = this.#markAbove(this.#state.leaf); mark && !passed.has(mark); ) {
      passed.add(mark);
      if (mark.cause === "root" || mark.cause === "fresh") break;
      const { parent } = mark.link;
      const aboveParent = this.#markAbove(parent);
      const hasTurnedUp = mark.cause === "orphan" && this.#ids.has(parent) && !(aboveParent && passed.has(aboveParent));
      const finding = hasTurnedUp ? undefined : this.#describe(mark);
      if (finding) findings.push(finding);
      mark = hasTurnedUp ? aboveParent : this.#markBefore(mark);
    }
    return findings.reverse();
  }

  #placeUnderMark(link: Link, hasParent: boolean, isBridged: () => boolean): Mark | undefined {
    const { parent, place } = link;
    const state = this.#state;
    let above = hasParent ? { id: parent, line: place.line } : state.previous;
    let mark = this.#markAbove(above.id);
    if (mark?.cause === "hidden" && mark.link.id === parent && !isBridged()) mark.loss ||= this.#lossSoFar();

    const open = (cause: Mark["cause"], loss = ""): void => {
      if (state.marks.length >= this.#options.limit) return;
      if (mark?.link === link) this.#memory.seen(mark.name).add(link.id);
      mark = { name: `mark ${state.marksMade++}`, cause, link, above, loss };
      state.marks.push(mark);
      above = { id: link.id, line: place.line };
    };
    if (!hasParent && !(parent && isBridged())) {
      // Both sides of a rewind have lost the same parent, and neither follows the other.
      const sibling = state.marks.find((other) => other.cause === "orphan" && other.link.parent === parent);
      const loss = sibling?.loss ?? this.#lossSoFar();
      above = sibling?.above ?? above;
      if (loss) open(parent ? "orphan" : "root", loss);
    }
    if (link.isHidden) open("hidden");
    if (link.flaw) open("flaw");
    return mark;
  }

  #markAbove(id: string, marks = this.#state.marks): Mark | undefined {
    return marks.findLast(({ name }) => this.#memory.seen(name).has(id));
  }

  #markBefore(mark: Mark): Mark | undefined {
    const { marks } = this.#state;
    return this.#markAbove(mark.above.id, marks.slice(0, marks.indexOf(mark)));
  }

  #lossSoFar(): string {
    const { turns, hasSummary } = this.#state;
    const counted = turns === 1 ? "the turn" : `the ${turns} turns`;
    return [hasSummary && "its summary of earlier turns", turns > 0 && counted].filter(Boolean).join(" and ");
  }

  #describe({ cause, link: { id, place, flaw }, above, loss }: Mark): Finding | undefined {
    if (cause === "forgiven") return undefined;
    if (cause === "flaw") return flaw;
    const { agent, idField, parentField } = this.#options;
    if (cause === "hidden") {
      const forgotten = loss ? `${loss} up to line ${place.line}` : `the record on line ${place.line}`;
      const detail = `${agent} would forget ${forgotten}, because something else is in the way on that line.`;
      return { kind: "glued", place, detail, mend: { type: "separate" } };
    }
    const detail = `${agent} would forget ${loss} before line ${place.line}, because the link back from that line is broken.`;
    const mend = { type: "relink", idField, id, parentField, parent: above.id, parentLine: above.line } as const;
    return { kind: "link", place, detail, mend };
  }
}
