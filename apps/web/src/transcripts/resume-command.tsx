import type { Transcript } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { Secret } from "../settings/parts.tsx";

export function ResumeCommand({ transcript: { resumeCommand } }: { transcript: Transcript }): ReactNode {
  return (
    resumeCommand && (
      <Secret name="Resume command" text={resumeCommand}>
        Run this in a terminal to go on with it.
      </Secret>
    )
  );
}
