import type { JsonObject, Source } from "@rejoin/protocol";
import type { DamageRules } from "../damage/finding.ts";
import type { Environment } from "../environment.ts";
import type { ConversationBuilder } from "../read/conversation-builder.ts";
import type { ToLines } from "../read/documents.ts";
import type { ReaderMemory } from "../read/memory.ts";
import type { FindSession, Storage } from "../storage/storage.ts";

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

/** How to tell whether the agent has a session. */
interface SessionStore {
  /** Moves the agent's roots. */
  variable: string;
  isId(text: string): boolean;
  /** What can be said of text that is not like one of its ids. */
  otherIds: "absent" | "indeterminate";
  find: FindSession;
  /** The folder of a session's sidecars and subagents, if that is not named after its file. */
  folderOf?(path: string, sessionId: string): string;
  /** A session can move to another working folder, and its transcript then says so. */
  canMove?: boolean;
  /** A folder in which each of the agent's processes keeps a `PID.json`, with its `pid`, `sessionId` and `startedAt`. */
  registry?(environment: Environment): string;
}

interface Restoring {
  root: string;
  workspace: string | null;
  environment: Environment;
  now: Date;
}

export interface NewSession {
  sessionId: string;
  workspace: string;
  /** The old session had another folder. */
  isMoved: boolean;
  now: Date;
}

/** For an agent that resumes the start of a transcript, if that is saved under a new id. */
export interface Copying {
  /** The agent's own id for the turn that the record begins, which can be empty. Null for any other record. */
  turnBegunBy(record: JsonObject): string | null;
  isAnswer(record: JsonObject): boolean;
  /** Below the agent's own root. */
  pathOf(session: NewSession): string;
  /** The record as the new session has it. Null leaves it out. */
  adapt(record: JsonObject, session: NewSession): JsonObject | null;
}

/** All that is particular to one agent's files. Paths are absolute, with `/` between their parts. */
export interface Format {
  /** Why a file that has no signature is skipped. */
  unsigned: string;
  /** The first is where the agent looks for a session to resume. */
  roots(environment: Environment): [string, ...string[]];
  storage: Storage;
  /** For an agent whose files are not all JSON lines. */
  toLines?(memory: ReaderMemory): ToLines;
  /** `knownId` is the source id of the transcript that was at this path before. */
  createHeaderReader(path: string, knownId?: string): HeaderReader;
  createReader(conversation: ConversationBuilder, options: { isSubagent: boolean; memory: ReaderMemory }): RecordReader;
  /** What a record is known by, in any rewrite of its file. Empty if it has no such mark, and is known by its content. */
  keyOf(record: JsonObject): string;
  /** For a format whose records form a tree. Gives the record as the child of `parent`. */
  attach?(record: JsonObject, parent: string): JsonObject;
  /** In place of `joinRevisions`' rule, for a format whose later records can take earlier ones away. */
  join?(old: AsyncIterable<Buffer>, sequels: AsyncIterable<Buffer>[]): AsyncIterable<Buffer>;
  /** The transcripts that a file could be a sidecar of, likeliest first. */
  ownersOf?(path: string): string[];
  /** Where to look for the transcript that one continues. */
  foldersAround?(path: string): string[];
  /** A name that the agent keeps outside the transcript. */
  findTitle?(path: string): Promise<string | null>;
  /** A working folder that the agent keeps outside the transcript. It overrules the header's. */
  findWorkspace?(path: string): Promise<string | null>;
  /** Where below its own root the agent looks for a transcript on this machine, if that need not be at `ownPath`. */
  relocate?(ownPath: string, restoring: Restoring): Promise<string>;
  /** Does what else it takes for the agent to find and keep a transcript that has been restored to its own root. */
  settle?(path: string, restoring: Restoring): Promise<void>;
  sessions?: SessionStore;
  copying?: Copying;
  /** When the usage limit that a record says is used up resets, in seconds since 1970. Otherwise 0. */
  resetIn?(record: JsonObject): number;
  damage?: DamageRules;
  /**
   * Brings the agent's own index into line with a file that has just been restored or repaired. What the index has
   * from beyond `keptBytes` is out of date even where it seems to fit.
   */
  reindex?(
    path: string,
    options: { environment: Environment; isRewritten: boolean; keptBytes?: number },
  ): Promise<void>;
  resumeCommand(sessionId: string): string[];
}

/** A blank variable counts as unset. */
export function variable({ env }: Environment, name: string): string | undefined {
  return env[name]?.trim() ? env[name] : undefined;
}

export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
export const isUuid = (text: string): boolean => text.match(UUID)?.[0] === text;
