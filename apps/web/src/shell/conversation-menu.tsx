import { type Conversation, ExportFormat, exportPath } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { Archive, ArchiveRestore, Download, Ellipsis, Pencil, Trash2, Users } from "lucide-react";
import { type ReactNode, useId, useRef, useState } from "react";
import { useAccess, useSession } from "../lib/session.ts";
import { IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { Menu, MenuItem, MenuLink } from "../ui/menu.tsx";
import { ErrorText } from "../ui/notices.tsx";
import type { DialogName } from "./conversation-dialogs.tsx";
import { extras } from "./preloading.ts";

interface MenuProps {
  conversation: Conversation;
  label: string;
  className?: string;
}

export function ConversationMenu({ conversation, label, className }: MenuProps): ReactNode {
  const { id: conversationId, archived } = conversation;
  const menuId = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [dialog, setDialog] = useState<DialogName | null>(null);
  const archive = useAction("updateConversation");
  const access = useAccess(conversation);
  const isOwner = useSession()?.isOwner;
  const hideMenu = (): void => menu.current?.hidePopover();
  const open = (name: typeof dialog): void => {
    hideMenu();
    setDialog(name);
  };
  const close = (): void => setDialog(null);

  return (
    <>
      <IconButton icon={Ellipsis} label={label} popoverTarget={menuId} className={className} onClick={archive.reset} />
      <Menu ref={menu} id={menuId}>
        {access !== "read" && (
          <MenuItem icon={Pencil} onClick={() => open("rename")}>
            Rename
          </MenuItem>
        )}
        {ExportFormat.options.map((format) => (
          <MenuLink key={format} icon={Download} href={exportPath(conversationId, format)} download onClick={hideMenu}>
            Export as {format === "md" ? "Markdown" : "JSON"}
          </MenuLink>
        ))}
        {access === "own" && (
          <>
            {isOwner && (
              <MenuItem icon={Users} onClick={() => open("share")}>
                Share
              </MenuItem>
            )}
            <MenuItem
              icon={archived ? ArchiveRestore : Archive}
              onClick={() => archive.mutate({ conversationId, archived: !archived }, { onSuccess: hideMenu })}
            >
              {archived ? "Unarchive" : "Archive"}
            </MenuItem>
            <MenuItem icon={Trash2} onClick={() => open("delete")}>
              Delete
            </MenuItem>
          </>
        )}
        <div className="px-2.5">
          <ErrorText error={archive.error} />
        </div>
      </Menu>
      {dialog && (
        <Deferred name="This dialog" code={extras} onClose={close}>
          {({ ConversationDialog }) => <ConversationDialog name={dialog} conversation={conversation} onClose={close} />}
        </Deferred>
      )}
    </>
  );
}
