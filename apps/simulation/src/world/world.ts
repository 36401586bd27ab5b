import type { Ledger } from "../checks/ledger.ts";
import type { TokenBook } from "../checks/token-book.ts";
import type { Random } from "./random.ts";
import type { Scheduler } from "./scheduler.ts";

/** The chance of each small mishap, every time that it could happen. */
export interface Mishaps {
  lostFrame: number;
  damagedFrame: number;
  counterfeitToken: number;
  lostRequest: number;
  repeatedRequest: number;
  lateReply: number;
  slowDatabase: number;
  failedDatabase: number;
  lostHint: number;
}

export const NO_MISHAPS: Mishaps = {
  lostFrame: 0,
  damagedFrame: 0,
  counterfeitToken: 0,
  lostRequest: 0,
  repeatedRequest: 0,
  lateReply: 0,
  slowDatabase: 0,
  failedDatabase: 0,
  lostHint: 0,
};

/** What every part of one run shares. */
export interface World {
  readonly scheduler: Scheduler;
  readonly random: Random;
  readonly ledger: Ledger;
  readonly tokens: TokenBook;
  mishaps: Mishaps;
}
