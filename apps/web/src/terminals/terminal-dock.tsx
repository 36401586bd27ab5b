import type { PaneSlot } from "@rejoin/protocol";
import { clsx } from "clsx";
import { Columns2, Maximize2, Minimize2, SquareTerminal } from "lucide-react";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { PaneMenu } from "./pane-menu.tsx";
import type { Terminals } from "./use-terminals.ts";

const PaneView = lazy(() => import("./pane-view.tsx"));
const NAMES = { main: "Main", split: "Split" };

export function TerminalToggle({ terminals }: { terminals: Terminals }): ReactNode {
  const { layout, panes, setLayout, open } = terminals;
  const toggle = (): void => {
    setLayout(layout === "closed" ? "docked" : "closed");
    if (layout === "closed" && panes.length === 0) open("main");
  };
  return (
    <IconButton
      icon={SquareTerminal}
      label="Terminal"
      aria-pressed={layout !== "closed"}
      className={clsx(panes.length > 0 && "*:text-accent", "aria-pressed:bg-tint")}
      onClick={toggle}
    />
  );
}

/** Below the chat, or in its place. */
export function TerminalDock({ terminals }: { terminals: Terminals }): ReactNode {
  const { conversationId, panes, layout, isNarrow, error, setLayout, open } = terminals;
  const [chosen, choose] = useState<PaneSlot>("main");
  if (layout === "closed") return null;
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
        layout === "full" ? "absolute inset-0 z-10" : "h-[42%] shrink-0 border-t",
      )}
    >
      {error && (
        <div className="p-4">
          <ErrorText error={error} />
        </div>
      )}
      <div className="flex min-h-0 flex-1 divide-x">
        {shown.map((pane) => (
          <section key={pane.id} aria-label={`${NAMES[pane.pane]} pane`} className="flex min-w-0 flex-1 flex-col">
            <header className="flex items-center gap-1 px-1.5 pt-1">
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
              fallback={<p className="p-4 text-muted text-sm">The terminal could not be loaded. Reload the page.</p>}
            >
              <Suspense>
                <PaneView paneId={pane.id} />
              </Suspense>
            </ErrorBoundary>
          </section>
        ))}
      </div>
    </div>
  );
}
