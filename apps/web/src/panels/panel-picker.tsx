import { PanelRight, Square, SquareCheck } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import type { Panels } from "./use-panels.ts";

export function PanelPicker({ panels: { available, open, docked, toggle } }: { panels: Panels }): ReactNode {
  const menuId = useId();
  const menu = useRef<HTMLDivElement>(null);
  if (available.length === 0) return null;
  return (
    <>
      <IconButton icon={PanelRight} label="Panels" popoverTarget={menuId} />
      <Menu ref={menu} id={menuId}>
        {available.map((plugin) => (
          <MenuItem
            key={plugin.id}
            icon={docked ? (open.includes(plugin) ? SquareCheck : Square) : PanelRight}
            aria-pressed={docked ? open.includes(plugin) : undefined}
            onClick={() => {
              menu.current?.hidePopover();
              toggle(plugin);
            }}
          >
            {plugin.title}
          </MenuItem>
        ))}
      </Menu>
    </>
  );
}
