// The parts of the composer that only some agents need. Their code is asked for when there is something to show.
import type { ReactNode } from "react";
import type { CompletionsProps } from "../chat/completions.tsx";
import { useOnDemand } from "../lib/on-demand.ts";
import { extras } from "../shell/load-extras.ts";
import type { OptionBarProps } from "./option-bar.tsx";
import type { Spending } from "./spending.ts";
import { hasChoice } from "./use-offer.ts";

export function Options({ gauge, ...bar }: OptionBarProps & { gauge?: Spending }): ReactNode {
  const code = useOnDemand(extras, Boolean(hasChoice(bar) || bar.asking || gauge?.context));
  if (code.status !== "loaded") return null;
  return <code.value.OptionBar {...bar}>{gauge && <code.value.ContextGauge {...gauge} />}</code.value.OptionBar>;
}

export function Suggestions(props: CompletionsProps): ReactNode {
  const code = useOnDemand(extras);
  return code.status === "loaded" && <code.value.Completions {...props} />;
}
