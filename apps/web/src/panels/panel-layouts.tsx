import type { Plugin } from "@rejoin/protocol";
import { clsx } from "clsx";
import { ArrowLeft, X } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { OnDemand } from "../lib/on-demand.ts";
import { useMedia } from "../lib/use-media.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import type { PanelProps } from "./panel-frame.tsx";
import type { Panels } from "./use-panels.ts";

const WIDTH_PX = { min: 240, usual: 320, max: 900, step: 24 };
/** The sidebar with the chat at its narrowest, and a panel of the usual width. */
const ROOM_REM = { rest: 39.5, panel: 20 };
const HEADER = "flex h-13 shrink-0 items-center gap-1 border-b";

/** Hears Escape and the like, as a dialog does. TypeScript does not know it yet. */
declare const CloseWatcher: new () => EventTarget & { destroy(): void };

const frame = new OnDemand(() => import("./panel-frame.tsx"));

/** The panels that are open, beside the chat or over it. */
export function OpenPanels({ panels, ...panel }: Omit<PanelProps, "plugin"> & { panels: Panels }): ReactNode {
  if (panels.docked) return <PanelDock {...panel} plugins={panels.open} onClose={panels.toggle} />;
  return panels.open.map((plugin) => (
    <PanelSheet
      key={plugin.id}
      {...panel}
      plugin={plugin}
      shown={plugin === panels.covering}
      onBack={panels.showChat}
    />
  ));
}

function Panel(props: PanelProps): ReactNode {
  return (
    <Deferred name="The panel" code={frame}>
      {({ PanelFrame }) => <PanelFrame {...props} />}
    </Deferred>
  );
}

interface DockProps extends Omit<PanelProps, "plugin"> {
  plugins: Plugin[];
  onClose(plugin: Plugin): void;
}

/** Beside the chat: side by side if there is room, or else one above another, at the first one's width. */
function PanelDock({ plugins, onClose, ...panel }: DockProps): ReactNode {
  const hasRoom = useMedia(`(min-width: ${ROOM_REM.rest + plugins.length * ROOM_REM.panel}rem)`);
  return (
    <div className={hasRoom ? "contents" : "flex min-w-60 flex-col divide-y *:min-h-0 *:max-w-full *:flex-1"}>
      {plugins.map((plugin) => (
        <DockedPanel
          key={plugin.id}
          {...panel}
          plugin={plugin}
          widthOf={hasRoom ? plugin : (plugins[0] ?? plugin)}
          onClose={() => onClose(plugin)}
        />
      ))}
    </div>
  );
}

/** Its width is remembered. */
function DockedPanel({ widthOf, onClose, ...panel }: PanelProps & { widthOf: Plugin; onClose(): void }): ReactNode {
  const { title } = panel.plugin;
  const section = useRef<HTMLElement>(null);
  const [stored, store] = useStoredText(`rejoin.panels.${widthOf.id}.width`);
  const width = Number(stored) || WIDTH_PX.usual;
  const resize = (to: number): void => store(`${Math.round(Math.min(WIDTH_PX.max, Math.max(WIDTH_PX.min, to)))}`);

  const drag = ({ currentTarget, pointerId, clientX }: PointerEvent): void => {
    if (currentTarget.hasPointerCapture(pointerId))
      resize((section.current?.getBoundingClientRect().right ?? 0) - clientX);
  };
  const nudge = ({ key }: KeyboardEvent): void => {
    if (key === "ArrowLeft") resize(width + WIDTH_PX.step);
    if (key === "ArrowRight") resize(width - WIDTH_PX.step);
  };

  return (
    <aside ref={section} aria-label={title} className="relative flex min-w-60 flex-col border-l" style={{ width }}>
      <hr
        aria-label={`Resize ${title}`}
        aria-orientation="vertical"
        aria-valuemin={WIDTH_PX.min}
        aria-valuemax={WIDTH_PX.max}
        aria-valuenow={width}
        tabIndex={0}
        // Captured, or a frame under the pointer would take the drag's events.
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onKeyDown={nudge}
        className="-left-1 absolute z-10 h-full w-2 cursor-col-resize touch-none select-none border-0 hover:bg-accent/25 active:bg-accent/40"
      />
      <header className={`${HEADER} pr-2 pl-4`}>
        <h2 className="flex-1 truncate font-medium text-sm">{title}</h2>
        <IconButton icon={X} label={`Close ${title}`} onClick={onClose} />
      </header>
      <Panel {...panel} />
    </aside>
  );
}

/** In place of the chat, on a narrow screen. */
function PanelSheet({ shown, onBack, ...panel }: PanelProps & { shown: boolean; onBack(): void }): ReactNode {
  const back = useRef<HTMLButtonElement>(null);
  const goBack = useEffectEvent(onBack);
  useEffect(() => {
    if (!shown) return undefined;
    back.current?.focus();
    const watcher = "CloseWatcher" in window ? new CloseWatcher() : null;
    watcher?.addEventListener("close", () => goBack());
    return () => watcher?.destroy();
  }, [shown]);
  return (
    <aside
      aria-label={panel.plugin.title}
      className={clsx("absolute inset-0 z-20 flex flex-col bg-page pb-(--safe-bottom)", !shown && "invisible")}
    >
      <header className={`${HEADER} px-1.5`}>
        <IconButton ref={back} icon={ArrowLeft} label="Back to the chat" onClick={onBack} />
        <h2 className="truncate font-medium">{panel.plugin.title}</h2>
      </header>
      <Panel {...panel} />
    </aside>
  );
}
