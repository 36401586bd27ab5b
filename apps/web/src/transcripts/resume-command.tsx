import type { ReactNode } from "react";
import { Copyable } from "../ui/copyable.tsx";

export function ResumeCommand({ command, isGone }: { command: string | null; isGone?: boolean }): ReactNode {
  return (
    command && (
      <Copyable name="Resume command" text={command}>
        {isGone ? "Restore it, and then run" : "Run"} this in a terminal to go on with it.
      </Copyable>
    )
  );
}
