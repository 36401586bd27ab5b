import type { Message, MessageData } from "@rejoin/protocol";
import { ListChecks } from "lucide-react";
import { memo, type ReactNode, useId } from "react";
import { Button } from "../ui/button.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { PlanSteps } from "./plan-steps.tsx";
import { progressOf } from "./step-label.tsx";

/** It floats, so that the transcript does not move when a plan is made or finished. */
export const CurrentPlan = memo(function CurrentPlan({ message }: { message: Message }): ReactNode {
  const id = useId();
  const plan = message.data as MessageData<"plan">;
  return (
    <>
      <Button popoverTarget={id} aria-label={`The plan, ${progressOf(plan)}`} className="rounded-full! shadow-md">
        <ListChecks className="size-4 text-accent" />
        {progressOf(plan).replace(" done", "")}
      </Button>
      <div
        {...SCROLLABLE}
        id={id}
        popover="auto"
        className="mt-1 max-h-[60dvh] w-96 max-w-[calc(100vw-1.5rem)] rounded-xl border bg-raised p-4 text-ink shadow-lg [position-area:bottom_span-left] not-supports-[position-area:top]:m-auto"
      >
        <PlanSteps {...plan} />
      </div>
    </>
  );
});
