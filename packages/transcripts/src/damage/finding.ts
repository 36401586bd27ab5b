import type { JsonObject, Problem, Source } from "@rejoin/protocol";
import type { SourceFile } from "../disk/source-file.ts";
import type { Line, LinePlace } from "../read/json-lines.ts";
import type { ReaderMemory } from "../read/memory.ts";

/** How many a reader keeps track of. A repair reads the file for itself, and mends them all. */
export const MAX_PROBLEMS = 100;

/** A change to the lines at a finding's place. */
export type Mend =
  | { type: "relink"; idField: string; id: string; parentField: string; parent: string; parentLine: number }
  | { type: "separate" }
  | { type: "replaceSurrogates" }
  | { type: "remove" }
  /** The record has `{[outer]: {[list]: [...]}}`. Each item becomes a record of its own. */
  | { type: "unpack"; outer: string; list: string }
  | { type: "dropImages"; longerThan: number }
  /** `next` has the plain fields of the first record that could be read. */
  | { type: "addHeader"; next: JsonObject };

export interface Finding extends Omit<Problem, "line"> {
  place: LinePlace;
  mend: Mend;
}

/** Is given every line of one file. It finds only what harms the agent's own resume, and can be mended. */
export interface DamageFinder {
  read(line: Line): void;
  /** As of the lines so far. A later line can make one harmless. */
  findings(): Finding[];
}

export interface DamageRules {
  createFinder(memory: ReaderMemory, limit: number): DamageFinder;
  /** Whether an object at the end of a damaged line is a record, and not merely a part of one that was cut off. */
  isRecord(object: JsonObject): boolean;
  /** For an agent that cannot load a file without one. */
  header?: HeaderRules;
}

export interface HeaderRules {
  is(record: JsonObject): boolean;
  /** The agent passes over unreadable lines on its way to it. */
  mayFollowDamage: boolean;
  /** Whether a header from another revision suits a file that goes on like this. */
  fits(record: JsonObject, next: JsonObject): boolean;
  /** The least that the agent needs, from the file's name, its other records and the transcripts around it. */
  rebuild(headless: Headless, next: JsonObject): JsonObject | Promise<JsonObject>;
}

export interface Headless extends Pick<Source, "sessionId" | "workspace"> {
  file: SourceFile;
  listOthers(): Promise<string[]>;
}

export const problemOf = ({ kind, place, detail }: Finding): Problem => ({ kind, line: place.line, detail });

/** The records that a line would give once it was mended. */
export function recordsOf({ records, leading }: Line, { isRecord }: DamageRules): JsonObject[] {
  return records.length === leading ? records : records.filter((record, index) => index < leading || isRecord(record));
}
