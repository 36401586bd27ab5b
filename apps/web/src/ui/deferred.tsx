import { useConnectionStatus } from "@rejoin/react";
import type { ReactNode } from "react";
import { type OnDemand, useOnDemand } from "../lib/on-demand.ts";
import { Button } from "./button.tsx";
import { Dialog } from "./dialog.tsx";

interface DeferredProps<Module> {
  name: string;
  code: OnDemand<Module>;
  /** Given if what is awaited is a dialog. A failure is then told in one too. */
  onClose?(): void;
  children(module: Module): ReactNode;
}

/** Shows what is in a chunk of its own once that has come, or else a way to ask for it again. */
export function Deferred<Module>({ name, code, onClose, children }: DeferredProps<Module>): ReactNode {
  const state = useOnDemand(code);
  const isOffline = useConnectionStatus() === "offline";
  if (state.status === "loaded") return children(state.value);
  if (state.status !== "failed") return null;
  const failure = (
    <div className="m-auto flex max-w-md flex-col items-center gap-3 p-4 text-center text-muted text-sm">
      <p role="alert">
        {name} could not be loaded.{" "}
        {isOffline
          ? "Rejoin is out of reach, and it will load once that is back."
          : "If Rejoin has been upgraded, reload the page. Drafts are kept."}
      </p>
      <div className="flex gap-2">
        {onClose && <Button onClick={onClose}>Close</Button>}
        <Button onClick={code.load}>Try again</Button>
      </div>
    </div>
  );
  return onClose ? (
    <Dialog title={name} onClose={onClose}>
      {failure}
    </Dialog>
  ) : (
    failure
  );
}
