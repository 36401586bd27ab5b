import { isDeepStrictEqual } from "node:util";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { TurnNote } from "@rejoin/link";
import { Context, Cost } from "@rejoin/protocol";
import * as z from "zod";

/** Its option can be only "default". */
const ClaudeModel = z.object({ "_claude/model": z.string().max(1000) });

/** Follows what an agent says of its context and its spending, over all the turns of one process. */
export class Meter {
  /** An agent gives a running total. */
  #spent = { now: 0, beforeTurn: 0 };
  #noted: TurnNote = {};

  beginTurn(): void {
    this.#spent.beforeTurn = this.#spent.now;
    this.#noted = {};
  }

  /** Only what is new, since each note is a change to the turn's row. */
  read(update: acp.SessionUpdate): TurnNote | undefined {
    if (update.sessionUpdate !== "usage_update") return;
    const total = Cost.safeParse(update.cost).data;
    if (total && total.amount < this.#spent.now) this.#spent.beforeTurn = 0;
    this.#spent.now = total?.amount ?? this.#spent.now;
    const note: TurnNote = {
      context: Context.safeParse(update).data,
      cost: total && { ...total, amount: total.amount - this.#spent.beforeTurn },
      model: ClaudeModel.safeParse(update._meta).data?.["_claude/model"],
    };
    const isNew = ([name, value]: [string, unknown]): boolean =>
      value !== undefined && !isDeepStrictEqual(value, this.#noted[name as keyof TurnNote]);
    const news = Object.entries(note).filter(isNew);
    Object.assign(this.#noted, Object.fromEntries(news));
    return news.length > 0 ? Object.fromEntries(news) : undefined;
  }
}
