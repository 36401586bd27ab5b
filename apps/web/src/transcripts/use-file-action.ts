import type { RouteArguments, RouteName, RouteReply } from "@rejoin/protocol";
import { useAction, useRejoin } from "@rejoin/react";
import type { UseMutationResult } from "@tanstack/react-query";

/** The server says nothing until it has finished, and a file of gigabytes is read several times over. */
const DEADLINE_MS = 20 * 60_000;

/** For a route that restores or repairs transcripts. */
export function useFileAction<Name extends RouteName>(
  route: Name,
): UseMutationResult<RouteReply<Name>, Error, RouteArguments<Name>> {
  const { api } = useRejoin();
  return useAction((input: RouteArguments<Name>) =>
    api.call(route, input, { signal: AbortSignal.timeout(DEADLINE_MS) }),
  );
}
