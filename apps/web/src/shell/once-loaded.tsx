import type { ReactNode } from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { extras } from "./load-extras.ts";

/** For a part that seldom has anything to show. It appears once the extras have come, and does not ask for them itself. */
export function OnceLoaded({ name }: { name: "ContinueAll" | "ImportActivity" | "UndoNotice" }): ReactNode {
  const code = useOnDemand(extras, false);
  const Named = code.status === "loaded" && code.value[name];
  return Named && <Named />;
}
