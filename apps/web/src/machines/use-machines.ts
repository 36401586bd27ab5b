import type { Host } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { useSession } from "../lib/session.ts";

/** The machines that have ever connected. Undefined until they have been read, and for anyone but the owner. */
export function useMachines(): Host[] | undefined {
  const { data } = useRead("listHosts", useSession()?.isOwner ? {} : null);
  return data?.hosts.filter(({ local, lastHeardAt }) => local || lastHeardAt);
}
