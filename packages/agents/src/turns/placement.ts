import { type Conversation, isCodingAgent } from "@rejoin/protocol";
import type { Member } from "@rejoin/store";

/** The other server that has this conversation's coding session, if it is alive. One that has gone has no claim. */
export function homeElsewhere(
  { agent, host }: Pick<Conversation, "agent" | "host">,
  others: Member[],
): Member | undefined {
  return isCodingAgent(agent) ? others.find((other) => other.host === host) : undefined;
}

export function hasSuccessor(others: Member[]): boolean {
  return others.some(({ draining }) => !draining);
}
