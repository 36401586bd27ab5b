import { type Conversation, HOST_AWAY, type PaneSlot, RejoinError } from "@rejoin/protocol";
import { useConnectionStatus } from "@rejoin/react";
import { clsx } from "clsx";
import { Columns2, Maximize2, Minimize2 } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { OnDemand } from "../lib/on-demand.ts";
import { usePlace } from "../machines/use-place.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { askForFocus } from "./focus.ts";
import { PaneMenu } from "./pane-menu.tsx";
import type { Terminals } from "./use-terminals.ts";

const emulator = new OnDemand(() => import("./pane-view.tsx"));
const NAMES = { main: "Main", split: "Split" };

interface TerminalDockProps {
  terminals: Terminals;
  conversation: Conversation | undefined;
}

/** Below the chat, or in its place. */
export function TerminalDock({ terminals, conversation }: TerminalDockProps): ReactNode {
  const { conversationId, panes, layout, isNarrow, error, retry, setLayout, open } = terminals;
  const isOffline = useConnectionStatus() === "offline";
  const isAway = error instanceof RejoinError && error.reason === HOST_AWAY;
  const onMachineBack = useEffectEvent(() => isAway && retry?.());
  const isConnected = usePlace(conversation)?.isAway !== true;
  useEffect(() => void (isConnected && onMachineBack()), [isConnected]);
  const [chosen, setChosen] = useState<PaneSlot>("main");
  const choose = (slot: PaneSlot): void => {
    setChosen(slot);
    askForFocus(slot);
  };
  const visible = panes.filter(({ hidden }) => !hidden);
  const shown = isNarrow ? [visible.find(({ pane }) => pane === chosen) ?? visible[0] ?? []].flat() : visible;
  const split = (): void => {
    open("split");
    choose("split");
  };

  return (
    <div
      className={clsx(
        "flex min-h-0 flex-col bg-panel",
        layout === "full"
          ? "absolute inset-0 z-10"
          : "h-[42%] shrink-0 border-t short:focus-within:absolute short:focus-within:z-10 short:focus-within:size-full",
      )}
    >
      {(error || (retry && isOffline)) && (
        <div className="flex items-center gap-3 p-4">
          {retry && (isOffline || isAway) ? (
            <p role="status" className="text-muted text-sm">
              {isOffline ? "Rejoin is out of reach." : error?.message} The terminal will open once it is back.
            </p>
          ) : (
            <ErrorText error={error} />
          )}
          {retry && !isOffline && <Button onClick={retry}>Try again</Button>}
        </div>
      )}
      <div className="flex min-h-0 flex-1 divide-x">
        {shown.map((pane) => (
          <section
            key={pane.id}
            aria-label={`${NAMES[pane.pane]} pane`}
            className="group/pane flex min-w-0 flex-1 flex-col"
          >
            <header className="flex items-center gap-1 px-1.5 pt-1 typing-when-short:hidden">
              {(isNarrow ? visible : [pane]).map((tab) => (
                <Button
                  key={tab.id}
                  tone="quiet"
                  aria-current={tab === pane}
                  className="aria-[current=true]:text-ink"
                  onClick={() => choose(tab.pane)}
                >
                  {NAMES[tab.pane]}
                </Button>
              ))}
              <span className="min-w-0 flex-1 truncate px-1 text-muted text-xs">on {pane.host}</span>
              <span className="hidden truncate px-1 text-muted text-xs pointer-fine:group-has-[textarea:focus]/pane:block">
                Shift+Esc leaves
              </span>
              {visible.length < 2 && (
                <IconButton icon={Columns2} label={panes.length > 1 ? "Show the split" : "Split"} onClick={split} />
              )}
              {!isNarrow && pane === shown.at(-1) && (
                <IconButton
                  icon={layout === "full" ? Minimize2 : Maximize2}
                  label={layout === "full" ? "Show the chat too" : "Fill the page"}
                  onClick={() => setLayout(layout === "full" ? "docked" : "full")}
                />
              )}
              <PaneMenu conversationId={conversationId} pane={pane} />
            </header>
            <ErrorBoundary
              fallback={<p className="p-4 text-muted text-sm">The terminal could not be shown. Reload the page.</p>}
            >
              <Deferred name="The terminal" code={emulator}>
                {({ PaneView }) => <PaneView pane={pane} />}
              </Deferred>
            </ErrorBoundary>
          </section>
        ))}
      </div>
    </div>
  );
}
