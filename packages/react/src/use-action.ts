import { RejoinError, type RouteArguments, type RouteName, type RouteReply } from "@rejoin/protocol";
import { hashKey, type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { useRef } from "react";
import { type PlainRead, useOnReconnect } from "./hooks.ts";
import { useRejoin } from "./provider.tsx";
import { readKey } from "./query-keys.ts";

/**
 * Calls a route, or does other work, at once or not at all: a Stop or a delete must not be held back and fire later.
 * Asked again for what it is still doing, it does it once. An error that blames the link clears when the link returns.
 */
export function useAction<Name extends RouteName>(
  route: Name,
  outdates?: PlainRead[],
): UseMutationResult<RouteReply<Name>, Error, RouteArguments<Name>>;
export function useAction<Result, Input = void>(
  work: (input: Input) => Promise<Result>,
  outdates?: PlainRead[],
): UseMutationResult<Result, Error, Input>;
export function useAction(work: RouteName | ((input: never) => Promise<unknown>), outdates: PlainRead[] = []): unknown {
  const { api } = useRejoin();
  const queries = useQueryClient();
  /** Only the latest, since a choice of A, then B, then A again must end on A. */
  const underWay = useRef<{ key: string; result: Promise<unknown> }>(null);
  const run = async (input: never): Promise<unknown> => {
    const result = await (typeof work === "string" ? api.call(work, input) : work(input));
    await Promise.all(outdates.map((read) => queries.invalidateQueries({ queryKey: readKey(read) })));
    return result;
  };
  const action = useMutation({
    networkMode: "always",
    mutationFn(input: never) {
      const key = hashKey([input]);
      if (underWay.current?.key === key) return underWay.current.result;
      const result = run(input).finally(() => {
        if (underWay.current?.result === result) underWay.current = null;
      });
      underWay.current = { key, result };
      return result;
    },
  });
  useOnReconnect(() => void (action.error instanceof RejoinError && action.error.retryable && action.reset()));
  return action;
}
