import type { Cancel } from "@rejoin/protocol";

export const HINT_CHANNEL = "rejoin";

export interface Statement {
  sql: string;
  params?: unknown[];
  rowMode?: "array" | "object";
}

/** A statement may be sent before the last has been answered. They run in order. */
export type Query = (statement: Statement) => Promise<unknown[]>;

/** Both change conversations. Where there can be two connections, each has its own. */
export type CommitUse = "commits" | "large-commits";
/** What is `vital` is small, and is written even once a full disk has stopped the rest. */
export type Use = CommitUse | "vital";

export interface DamagedRelation {
  /** As SQL names it. */
  name: string;
  table: string;
  isIndex: boolean;
  /** Null if its file is missing. */
  pages: number | null;
  /** The pages have lost their rows, and give no error when they are read. */
  isEmptied: boolean;
}

/** All that differs between PGlite and PostgreSQL. */
export interface Driver {
  /** No other process can be using this database. */
  readonly exclusive: boolean;
  /**
   * Lends one connection to `work` alone. `connection` is only to tell one from another. For each kind of commit it is the same
   * one each time, until that is lost.
   */
  withConnection<Result>(work: (query: Query, connection: object) => Promise<Result>, use?: Use): Promise<Result>;
  /** Hears what is sent to `HINT_CHANNEL`. It may fall silent at any time, and behind a transaction pooler hears nothing. */
  listen?(onHint: (payload: string) => void): Promise<Cancel>;
  /** For a database with one connection, which long work would keep from everyone else. Lends `work` a copy. */
  withCopy?<Result>(work: (copy: Driver) => Promise<Result>): Promise<Result>;
  /** For a database whose files are within reach. Reads them all, and holds up no query. */
  checkFiles?(): Promise<DamagedRelation[]>;
  /** For a database that a full disk would bring down. From now on, it refuses writes while the disk is nearly full. */
  guardDisk?(): void;
  close(): Promise<void>;
}
