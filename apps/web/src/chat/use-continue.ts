import type { RouteArguments } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { focusComposer } from "./composer-focus.ts";

interface Continuing {
  isPending: boolean;
  error: Error | null;
  start(turn: RouteArguments<"continueTurn">): void;
}

/** For a button that goes on with a turn which was cut short. */
export function useContinue(): Continuing {
  const { isPending, error, mutate } = useAction("continueTurn");
  const start: Continuing["start"] = (turn) => {
    focusComposer();
    mutate(turn);
  };
  return { isPending, error, start };
}
