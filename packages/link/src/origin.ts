import { Id, TranscriptAgent } from "@rejoin/protocol";
import * as z from "zod";

/** Where in an agent's session a fork leaves it. Times are by the clock that its lines were stamped with. */
export const Cut = z.object({
  /** The first turn that is left out, if the agent has named it. */
  agentTurnId: z.string().nullable(),
  /** When the first turn that is left out began. */
  until: z.number(),
  /**
   * When the last answered turn that is kept began. A session with no answer since then lacks some of what the fork
   * shows.
   */
  since: z.number(),
});
export type Cut = z.infer<typeof Cut>;

/** The backup from which a fork's agent is to be given its memory. */
export const Origin = Cut.extend({ conversationId: Id, agent: TranscriptAgent, isMoved: z.boolean() });
export type Origin = z.infer<typeof Origin>;
