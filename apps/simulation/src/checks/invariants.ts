/** docs/simulation.md says what each of these means. */
export type Invariant =
  // What a view shows.
  | "only-what-was-written"
  | "never-backwards"
  | "never-revived"
  | "rows-in-order"
  | "rows-kept"
  | "no-gap-when-live"
  | "mends-at-once"
  | "ended-only-with-cause"
  | "removal-is-final"
  | "converges"
  // What a client does.
  | "acknowledges-only-applied"
  | "no-expired-token-sent"
  | "grant-kept-fresh"
  | "no-unwanted-request"
  | "load-more-delivers"
  | "wake-probes"
  | "old-socket-ignored"
  | "comes-to-rest"
  | "prompts-as-meant"
  // What a server does.
  | "right-disposition"
  | "costs-what-changed"
  | "good-token-accepted"
  | "bad-token-refused"
  | "frames-unbroken"
  | "link-carries-once"
  | "window-bounded"
  | "heartbeats"
  | "access-checked"
  | "nothing-left-registered"
  | "cutoff-kept"
  | "safe-view"
  | "store-keeps-writes"
  | "nothing-throws"
  // What becomes of a coding agent's turn.
  | "stored-as-said"
  | "prompted-once"
  | "turn-ends-with-cause"
  | "orders-reach-agent"
  | "nothing-left-running";

export interface Violation {
  invariant: Invariant;
  detail: string;
}

/** Is written into everything that a panel must never be sent. */
export const PRIVATE = "not-for-panels";
