import { clsx } from "clsx";
import { ArrowLeft, X } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { OnDemand } from "../lib/on-demand.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import type { PanelProps } from "./panel-frame.tsx";

const WIDTH_PX = { min: 240, usual: 320, max: 900, step: 24 };
const HEADER = "flex h-13 shrink-0 items-center gap-1 border-b";

/** Hears Android's Back, and Escape, as a dialog does. TypeScript does not know it yet. */
declare const CloseWatcher: new () => EventTarget & { destroy(): void };

const frame = new OnDemand(() => import("./panel-frame.tsx"));

function Panel(props: PanelProps): ReactNode {
  return (
    <Deferred name="The panel" code={frame}>
      {({ PanelFrame }) => <PanelFrame {...props} />}
    </Deferred>
  );
}

/** Beside the chat, at a width that is remembered. */
export function DockedPanel({ onClose, ...panel }: PanelProps & { onClose(): void }): ReactNode {
  const { id, title } = panel.plugin;
  const section = useRef<HTMLElement>(null);
  const [stored, store] = useStoredText(`rejoin.panels.${id}.width`);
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
    <aside ref={section} aria-label={title} className="relative flex min-w-44 flex-col border-l" style={{ width }}>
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
export function PanelSheet({ shown, onBack, ...panel }: PanelProps & { shown: boolean; onBack(): void }): ReactNode {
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
