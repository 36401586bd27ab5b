import type { Transcript } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { Copyable } from "../ui/copyable.tsx";

export function ResumeCommand({ transcript: { resumeCommand } }: { transcript: Transcript }): ReactNode {
  return (
    resumeCommand && (
      <Copyable name="Resume command" text={resumeCommand}>
        Run this in a terminal to go on with it.
      </Copyable>
    )
  );
}
