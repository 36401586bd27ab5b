import type { Host } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { TimeAgo } from "../ui/time-ago.tsx";

export function LastHeard({ machine: { lastHeardAt } }: { machine: Host }): ReactNode {
  return lastHeardAt ? <TimeAgo time={lastHeardAt} /> : "never";
}

export function NotConnected({ machine }: { machine: Host }): ReactNode {
  return (
    <>
      {machine.name} is not connected. It was last heard <LastHeard machine={machine} />.
    </>
  );
}
