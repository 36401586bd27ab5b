import type { Pane } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { Ellipsis, EyeOff, Pin, X } from "lucide-react";
import { type ReactNode, useId, useRef, useState } from "react";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { PinDialog } from "./pin-dialog.tsx";

export function PaneMenu({ conversationId, pane }: { conversationId: string; pane: Pane }): ReactNode {
  const menuId = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [dialog, setDialog] = useState<"pin" | "close" | null>(null);
  const update = useAction("updatePane");
  const close = useAction("closePane");
  const target = { conversationId, paneId: pane.id };
  const isPinned = pane.restoreCommand !== undefined;
  const dismiss = (): void => setDialog(null);
  return (
    <>
      <ErrorText error={update.error} />
      {isPinned && <IconButton icon={Pin} label="Pinned" className="*:text-accent" onClick={() => setDialog("pin")} />}
      <IconButton icon={Ellipsis} label="Pane options" popoverTarget={menuId} />
      <Menu ref={menu} id={menuId} onClick={() => menu.current?.hidePopover()}>
        <MenuItem icon={Pin} onClick={() => setDialog("pin")}>
          At the next start…
        </MenuItem>
        {pane.pane === "split" && (
          <MenuItem icon={EyeOff} onClick={() => update.mutate({ ...target, hidden: true })}>
            Hide the split
          </MenuItem>
        )}
        <MenuItem icon={X} onClick={() => setDialog("close")}>
          Close the pane
        </MenuItem>
      </Menu>
      {dialog === "pin" && <PinDialog {...target} pin={pane.restoreCommand} onClose={dismiss} />}
      {dialog === "close" && (
        <Question
          title="Close this pane?"
          verb="Close the pane"
          tone="danger"
          action={close}
          onConfirm={() => close.mutate(target)}
          onClose={dismiss}
        >
          <p className="text-muted">Whatever is running in it is ended.</p>
        </Question>
      )}
    </>
  );
}
