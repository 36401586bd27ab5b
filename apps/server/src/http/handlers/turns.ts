import type { TurnRunner } from "@rejoin/agents";
import { RejoinError } from "@rejoin/protocol";
import type { Handlers } from "../handler.ts";

export const turnHandlers = {
  prompt: ({ conversationId, ...prompt }, { turns, userId }) =>
    running(turns).prompt({ conversationId, userId }, prompt),

  async cancelTurn({ conversationId, turnId }, { turns, userId }) {
    await running(turns).cancel({ conversationId, userId }, turnId);
    return {};
  },

  async withdrawTurn({ conversationId, turnId }, { turns, userId }) {
    await running(turns).withdraw({ conversationId, userId }, turnId);
    return {};
  },

  async releaseTurn({ conversationId, turnId }, { turns, userId }) {
    await running(turns).release({ conversationId, userId }, turnId);
    return {};
  },

  async continueTurn({ conversationId, turnId }, { turns, userId }) {
    return { turnId: await running(turns).continue({ conversationId, userId }, turnId) };
  },
} satisfies Partial<Handlers>;

function running(turns: TurnRunner | null): TurnRunner {
  if (turns) return turns;
  throw new RejoinError(
    "upstream_failure",
    'This server was started for one command, and runs no agent. Use "rejoin serve".',
  );
}
