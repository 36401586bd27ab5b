import { useRejoin } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";

/** The server is within reach, so everything else on the page looks well. */
export function CannotSaveNotice(): ReactNode {
  const { connection } = useRejoin();
  const [cause, setCause] = useState<string>();
  useEffect(
    () => connection.frames.add((frame) => frame.type === "revisions" && setCause(frame.cannotSave)),
    [connection],
  );
  useEffect(() => connection.closed.add(() => setCause(undefined)), [connection]);

  return (
    cause && (
      <p role="alert" className="shrink-0 text-balance border-b bg-panel px-4 py-2 text-center text-sm">
        <strong className="font-semibold text-danger">Nothing can be saved right now.</strong> {cause} Prompts that you
        send will wait on this device.
      </p>
    )
  );
}
