export interface Statement {
  sql: string;
  params?: unknown[];
  rowMode?: "array" | "object";
}

/** A statement may be sent before the last has been answered. They run in order. */
export type Query = (statement: Statement) => Promise<unknown[]>;

/** All that differs between PGlite and PostgreSQL. */
export interface Driver {
  /** No other process can be using this database. */
  readonly exclusive: boolean;
  /** Lends one connection to `work` alone. */
  withConnection<Result>(work: (query: Query) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}
