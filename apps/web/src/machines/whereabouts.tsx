import type { Conversation } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { extras } from "../shell/load-extras.ts";
import { usePlace } from "./use-place.ts";

interface WhereaboutsProps {
  conversation: Conversation | undefined;
  as: "PlaceLabel" | "PlaceNote";
}

/** Most people have one machine, so the code that tells of others is asked for only when there is something to tell. */
export function Whereabouts({ conversation, as }: WhereaboutsProps): ReactNode {
  const place = usePlace(conversation);
  const code = useOnDemand(extras, place !== null);
  if (!place || code.status !== "loaded") return null;
  const View = code.value[as];
  return <View place={place} />;
}
