import { Layers } from "lucide-react";
import type { ReactNode } from "react";
import type { Run } from "../chat/rows.ts";
import { FoldButton } from "../messages/fold.tsx";
import { StepLabel } from "./step-label.tsx";
import { callOf, describeRun, troubleWith } from "./steps.ts";

/** Always one line high, so that a run moves nothing as it grows. */
export function RunRow({ run: { steps, isOpen }, onToggle }: { run: Run; onToggle(): void }): ReactNode {
  const failed = steps.filter((step) => troubleWith(step) === "failed").length;
  const [only, ...others] = steps.filter((step) => callOf(step) || step.kind === "diff");
  return (
    <FoldButton isOpen={isOpen} onToggle={onToggle}>
      {only && others.length === 0 && !isOpen && !troubleWith(only) ? (
        <StepLabel message={only} />
      ) : (
        <>
          <Layers className="size-4 shrink-0" />
          <span className="truncate">
            {describeRun(steps)}
            {failed > 0 && ","}
          </span>
          {failed > 0 && <span className="-ml-1 shrink-0 text-danger">{failed} failed</span>}
        </>
      )}
    </FoldButton>
  );
}
