import type { MessageData } from "@rejoin/protocol";
import { clsx } from "clsx";
import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ReactNode } from "react";

const ICONS = { pending: Circle, running: CircleDot, completed: CircleCheck };

export function PlanSteps({ entries }: MessageData<"plan">): ReactNode {
  return (
    <ol aria-label="Plan" className="flex flex-col gap-2 text-sm">
      {entries.map(({ text, state }, index) => {
        const Icon = ICONS[state];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a step has no identity but its place.
          <li key={index} className={clsx("flex gap-2.5 wrap-anywhere", state === "completed" && "text-muted")}>
            <Icon aria-label={state} className={clsx("mt-0.5 size-4 shrink-0", state !== "pending" && "text-accent")} />
            {text}
          </li>
        );
      })}
    </ol>
  );
}
