import type { JsonObject, Source } from "@rejoin/protocol";
import type { ConversationBuilder } from "../read/conversation-builder.ts";
import type { ReaderMemory } from "../read/memory.ts";

export interface Header extends Omit<Source, "project" | "path" | "title"> {
  sourceId: string;
}

/** Is given a file's first records, for as long as it wants more. */
export interface HeaderReader {
  read(record: JsonObject): void;
  /** It has seen a record that only a session has. */
  readonly signed: boolean;
  readonly complete: boolean;
  header(): Header;
  /** For a file that continues another without naming it. */
  findBase?(): Promise<Header["base"]>;
}

export interface RecordReader {
  read(record: JsonObject): void;
  beginFile?(inherited: boolean): void;
}

export interface Environment {
  env: NodeJS.ProcessEnv;
  home: string;
}

/** How to tell from names alone whether the agent has a session. */
export interface SessionStore {
  /** Moves the agent's roots. */
  variable: string;
  /** How many folders below a root its file can be. */
  depth: { least: number; most: number };
  isFileOf(sessionId: string, name: string): boolean;
  /** What can be said of an id that is not a UUID. */
  withoutUuid: "absent" | "indeterminate";
  /** A session can move to another working folder, and its transcript then says so. */
  canMove?: boolean;
  /** A folder in which each of the agent's processes keeps a `PID.json`, with its `pid`, `sessionId` and `startedAt`. */
  registry?(environment: Environment): string;
}

/** All that is particular to one agent's files. Paths are absolute, with `/` between their parts. */
export interface Format {
  /** Why a file that has no signature is skipped. */
  unsigned: string;
  /** The first is where the agent looks for a session to resume. */
  roots(environment: Environment): [string, ...string[]];
  /** Its first root holds transcripts directly, and not in the folders that `ownPath` names. */
  isFlat?(environment: Environment): boolean;
  /** Folders with these names hold nothing of a session. */
  ignoredFolders?: string[];
  createHeaderReader(path: string): HeaderReader;
  createReader(conversation: ConversationBuilder, options: { isSubagent: boolean; memory: ReaderMemory }): RecordReader;
  /** What a record is known by, in any rewrite of its file. Empty if it has no such mark, and is known by its content. */
  keyOf(record: JsonObject): string;
  /** For a format whose records form a tree. Gives the record as the child of `parent`, unless its own is `known`. */
  attach?(record: JsonObject, parent: string, known: (key: string) => boolean): JsonObject;
  /** The transcripts that a file could be a sidecar of, likeliest first. */
  ownersOf?(path: string): string[];
  /** Where to look for the transcript that one continues. */
  foldersAround?(path: string): string[];
  /** A name that the agent keeps outside the transcript. */
  findTitle?(path: string): Promise<string | null>;
  sessions?: SessionStore;
  resumeCommand(sessionId: string): string[];
}

/** A blank variable counts as unset. */
export function variable({ env }: Environment, name: string): string | undefined {
  return env[name]?.trim() ? env[name] : undefined;
}

export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
export const isUuid = (text: string): boolean => text.match(UUID)?.[0] === text;
