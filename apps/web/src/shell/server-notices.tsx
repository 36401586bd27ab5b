// Trouble on a server that is within reach, of which nothing else on the page would tell.
import { useRejoin } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";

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
      <Notice title="Nothing can be saved right now.">{cause} Prompts that you send will wait on this device.</Notice>
    )
  );
}

export function TurnedAwayNotice(): ReactNode {
  const { connection, turnedAway } = useRejoin();
  const [cause, setCause] = useState<string>();
  useEffect(() => turnedAway.add(({ message }) => setCause(message)), [turnedAway]);
  useEffect(() => connection.opened.add(() => setCause(undefined)), [connection]);
  return cause && <Notice title="This tab cannot connect.">{cause}</Notice>;
}

function Notice({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <p role="alert" className="shrink-0 text-balance border-b bg-panel px-4 py-2 text-center text-sm">
      <strong className="font-semibold text-danger">{title}</strong> {children}
    </p>
  );
}
