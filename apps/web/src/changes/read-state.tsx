import { RejoinError } from "@rejoin/protocol";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";

/** What stands in for a read that has no answer yet, or has failed. */
export function ReadState({ read }: { read: UseQueryResult }): ReactNode {
  const error = read.error ?? read.failureReason;
  if (!error)
    return (
      read.isPending && (
        <p role="status" className="text-muted text-sm">
          Loading…
        </p>
      )
    );
  const isFinal = error instanceof RejoinError && error.reason === "no_checkpoint";
  return (
    <div className="flex flex-wrap items-center justify-between gap-2">
      <ErrorText error={error} />
      {!isFinal && <Button onClick={() => read.refetch()}>Try again</Button>}
    </div>
  );
}
