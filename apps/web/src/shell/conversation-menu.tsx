import type { Conversation } from "@rejoin/protocol";
import { Ellipsis } from "lucide-react";
import { type ReactNode, useId, useRef, useState } from "react";
import { IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { Menu } from "../ui/menu.tsx";
import { extras } from "./load-extras.ts";

interface MenuProps {
  conversation: Conversation;
  label: string;
  className?: string;
}

export function ConversationMenu({ conversation, label, className }: MenuProps): ReactNode {
  const menuId = useId();
  const menu = useRef<HTMLDivElement>(null);
  // Each opening starts afresh, without the last one's error.
  const [openings, setOpenings] = useState(0);
  return (
    <>
      <IconButton
        icon={Ellipsis}
        label={label}
        popoverTarget={menuId}
        className={className}
        onClick={() => setOpenings(openings + 1)}
      />
      <Menu ref={menu} id={menuId}>
        {openings > 0 && (
          <Deferred key={openings} name="This menu" code={extras}>
            {({ ConversationActions }) => (
              <ConversationActions conversation={conversation} hideMenu={() => menu.current?.hidePopover()} />
            )}
          </Deferred>
        )}
      </Menu>
    </>
  );
}
