import { clsx } from "clsx";
import { Monitor, MonitorOff } from "lucide-react";
import type { ReactNode } from "react";
import { LastHeard } from "./last-heard.tsx";
import type { Place } from "./use-place.ts";

/** Names a conversation's machine, in the list and above the chat. */
export function PlaceLabel({ place: { name, machine, isAway } }: { place: Place }): ReactNode {
  const Icon = machine?.online ? Monitor : MonitorOff;
  return (
    <span className={clsx("flex min-w-0 items-center gap-1 text-xs", isAway ? "text-warn" : "text-muted")}>
      <Icon aria-label="On" className="size-3 shrink-0" />
      <span className="truncate">
        {name}
        {!machine && ", removed"}
        {machine && isAway && (
          <>
            , last heard <LastHeard machine={machine} />
          </>
        )}
      </span>
    </span>
  );
}
