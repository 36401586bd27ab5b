import { clsx } from "clsx";
import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/button.tsx";
import { askForFocus } from "./focus.ts";
import type { Terminals } from "./use-terminals.ts";

export function TerminalToggle({ terminals }: { terminals: Terminals }): ReactNode {
  const { layout, panes, setLayout, open } = terminals;
  const toggle = (): void => {
    setLayout(layout === "closed" ? "docked" : "closed");
    if (layout !== "closed") return;
    askForFocus("main");
    if (panes.length === 0) open("main");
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
