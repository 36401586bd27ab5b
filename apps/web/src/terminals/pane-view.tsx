import "@xterm/xterm/css/xterm.css";
import type { Host, Pane } from "@rejoin/protocol";
import { useConnectionStatus, useOnReconnect, useRejoin } from "@rejoin/react";
import { type ReactNode, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { usePageTheme } from "../lib/use-page-theme.ts";
import { NotConnected } from "../machines/last-heard.tsx";
import { useMachines } from "../machines/use-machines.ts";
import { Button } from "../ui/button.tsx";
import { focusAsked, takeFocusRequest } from "./focus.ts";
import { KeyRow } from "./key-row.tsx";
import { PaneTerminal } from "./pane-terminal.ts";

const BLOCKED = "A terminal needs a websocket, which a proxy or a firewall on this network is blocking.";

/** Loaded on demand, with the emulator. */
export function PaneView({ pane: { id: paneId, pane: slot, host } }: { pane: Pane }): ReactNode {
  const machine = useMachines()?.find(({ name }) => name === host);
  const client = useRejoin();
  const theme = usePageTheme();
  const container = useRef<HTMLDivElement>(null);
  const [terminal, setTerminal] = useState<PaneTerminal>();
  useEffect(() => {
    const opened = new PaneTerminal(client, paneId, container.current as HTMLDivElement);
    setTerminal(opened);
    return () => opened.dispose();
  }, [client, paneId]);
  useEffect(() => terminal?.setTheme(theme), [terminal, theme]);
  useOnReconnect(() => terminal?.wake());
  // Wakes the terminal when its machine is back. It goes by `lastHeardAt`, since `online` can miss a short absence.
  const heardAt = machine?.online && machine.lastHeardAt;
  useEffect(() => void (heardAt && terminal?.isOffline && terminal.wake()), [terminal, heardAt]);
  useEffect(() => {
    const focusIfAsked = (): void => void (terminal && takeFocusRequest(slot) && terminal.focus());
    focusIfAsked();
    return focusAsked.add(focusIfAsked);
  }, [terminal, slot]);

  return (
    <>
      <div className="relative min-h-0 flex-1">
        <div ref={container} className="absolute inset-y-1 right-0 left-3 overflow-auto" />
        {terminal && <Trouble terminal={terminal} machine={machine} />}
      </div>
      {terminal && <KeyRow terminal={terminal} />}
    </>
  );
}

function Trouble({ terminal, machine }: { terminal: PaneTerminal; machine: Host | undefined }): ReactNode {
  const error = useSyncExternalStore(terminal.changed.add, () => terminal.error);
  const isOffline = useSyncExternalStore(terminal.changed.add, () => terminal.isOffline);
  // With the server out of reach too, what it last said of the machine may no longer hold.
  const isAway = useConnectionStatus() !== "offline" && machine?.online === false;
  const { transports } = useRejoin();
  const isBlocked = useSyncExternalStore(transports.changed.add, () => transports.areWebSocketsBlocked);
  if (!error && !isOffline && !isBlocked) return null;
  const cause = isBlocked ? BLOCKED : isAway ? <NotConnected machine={machine} /> : "Reconnecting.";
  return (
    <div className="absolute inset-x-3 top-2 z-10 mx-auto flex w-fit items-center gap-3 rounded-xl border bg-raised px-4 py-2 text-sm shadow-lg">
      <p role="status">{error ?? <>{cause} Nothing that you type is sent.</>}</p>
      {error && <Button onClick={() => terminal.retry()}>Try again</Button>}
    </div>
  );
}
