import { type ClientOptions, RejoinClient } from "@rejoin/client";
import { useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext, useEffect, useState } from "react";
import { followQueries } from "./followed-queries.ts";
import { querySnapshots } from "./query-bridge.ts";
import { queryKeys } from "./query-keys.ts";

const ClientContext = createContext<RejoinClient | null>(null);

export interface RejoinProviderProps extends Omit<ClientOptions, "snapshots"> {
  children: ReactNode;
}

/** Goes inside a `QueryClientProvider`. Its options are read once. */
export function RejoinProvider({ children, ...options }: RejoinProviderProps): ReactNode {
  const queries = useQueryClient();
  const [client] = useState(() => new RejoinClient({ ...options, snapshots: querySnapshots(queries) }));
  useEffect(() => {
    const stops = [
      followQueries(queries, client.connection),
      // A read from before this socket may hang on the link that died, and would hold up the next.
      client.connection.closed.add(() => void queries.cancelQueries({ queryKey: queryKeys.reads })),
    ];
    client.start();
    return () => {
      for (const stop of stops) stop();
      client.stop();
    };
  }, [client, queries]);
  return <ClientContext value={client}>{children}</ClientContext>;
}

export function useRejoin(): RejoinClient {
  const client = useContext(ClientContext);
  if (!client) throw new Error("Rejoin's hooks need a <RejoinProvider> above them.");
  return client;
}
