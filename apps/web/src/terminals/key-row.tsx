import { type ReactNode, useSyncExternalStore } from "react";
import type { Arrow, PaneTerminal } from "./pane-terminal.ts";

const KEYS = { Esc: "\x1b", Tab: "\t", "⇧Tab": "\x1b[Z" };
const ARROWS: [Arrow, string][] = [
  ["Left", "←"],
  ["Down", "↓"],
  ["Up", "↑"],
  ["Right", "→"],
];
const KEY =
  "min-h-11 min-w-0 flex-1 rounded-lg text-sm active:bg-tint aria-pressed:bg-accent aria-pressed:text-on-accent";

/** The keys that a phone's keyboard lacks. Pressing one leaves the focus, and so that keyboard, where it is. */
export function KeyRow({ terminal }: { terminal: PaneTerminal }): ReactNode {
  const hasCtrl = useSyncExternalStore(terminal.changed.add, () => terminal.hasCtrl);
  return (
    <div
      role="toolbar"
      aria-label="Keys"
      onMouseDown={(event) => event.preventDefault()}
      className="flex border-t px-1 pb-(--safe-bottom) pointer-fine:hidden"
    >
      <button type="button" aria-pressed={hasCtrl} className={KEY} onClick={() => terminal.toggleCtrl()}>
        Ctrl
      </button>
      {Object.entries(KEYS).map(([label, keys]) => (
        <button key={label} type="button" className={KEY} onClick={() => terminal.type(keys)}>
          {label}
        </button>
      ))}
      {ARROWS.map(([arrow, label]) => (
        <button key={arrow} type="button" aria-label={arrow} className={KEY} onClick={() => terminal.pressArrow(arrow)}>
          {label}
        </button>
      ))}
      <button type="button" aria-label="Enter" className={KEY} onClick={() => terminal.type("\r")}>
        ↵
      </button>
    </div>
  );
}
