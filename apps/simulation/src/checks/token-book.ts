import type { Random } from "../world/random.ts";
import type { Access } from "./ledger.ts";

/** What a token ought to say, going by the exchange in which it was issued. Tokens are never decoded. */
export interface Issued extends Access {
  purpose: "resume" | "snapshot" | "cursor" | "binding";
  /** The roles that its subscription asked for. */
  filter: string;
  position: number;
  /** By the clock of the server that issued it. */
  expiresAt: number;
  /** These two are as they were when its subscription was asked for. */
  era: number;
  epoch?: string;
}

export type Holder = Access & Pick<Issued, "filter">;

export function sameHolder(one: Holder, other: Holder): boolean {
  return (["userId", "conversationId", "generation", "filter"] as const).every((field) => one[field] === other[field]);
}

/** Every token that any server has issued. */
export class TokenBook {
  readonly issued = new Map<string, Issued>();
  /** The epoch in which each mark was asked for. */
  readonly marks = new Map<string, string>();

  /** The same token with a signature that no server made. */
  forge(token: string): string {
    return `${token.slice(0, -8)}forgery0`;
  }

  /** A forgery, or a real token for another purpose, user or conversation. */
  counterfeitSnapshot(token: string, random: Random): string {
    const real = this.issued.get(token);
    const others = [...this.issued].filter(([, { purpose, userId, conversationId }]) => {
      const differences = [purpose !== "snapshot", userId !== real?.userId, conversationId !== real?.conversationId];
      return differences.filter(Boolean).length === 1;
    });
    return (random.chance(0.7) && random.pick(others)?.[0]) || this.forge(token);
  }
}
