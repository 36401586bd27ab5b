import { type Conversation, ExportFormat, exportPath, isCodingAgent } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import {
  Archive,
  ArchiveRestore,
  ArrowRightLeft,
  Download,
  FileDiff,
  FolderInput,
  Pencil,
  Pin,
  PinOff,
  Trash2,
  Users,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { agentOf } from "../agents/agent-of.ts";
import { SumOfChangesDialog } from "../changes/changes-dialogs.tsx";
import { HandOverDialog } from "../forks/hand-over-dialog.tsx";
import { MoveDialog } from "../forks/move-dialog.tsx";
import { useAccess, useSession } from "../lib/session.ts";
import { useMoveToTrash } from "../trash/use-trash.ts";
import { MenuItem, MenuLink } from "../ui/menu.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { RenameDialog } from "./rename-dialog.tsx";
import { ShareDialog } from "./share-dialog.tsx";
import { usePinned } from "./use-recent-conversations.ts";

const DIALOGS = {
  rename: RenameDialog,
  changes: SumOfChangesDialog,
  handOver: HandOverDialog,
  move: MoveDialog,
  share: ShareDialog,
};
type DialogName = keyof typeof DIALOGS;

/** What is in a conversation's menu. */
export function ConversationActions({
  conversation,
  hideMenu,
}: {
  conversation: Conversation;
  hideMenu(): void;
}): ReactNode {
  const { id: conversationId, archived } = conversation;
  const [dialog, setDialog] = useState<DialogName | null>(null);
  const archive = useAction("updateConversation");
  const isPinned = usePinned()?.some(
    ({ id, familyId }) => (familyId ?? id) === (conversation.familyId ?? conversationId),
  );
  const pin = useAction(isPinned ? "unpinConversation" : "pinConversation");
  const trash = useMoveToTrash();
  const trashAll = useMoveToTrash(conversation.familyId);
  const access = useAccess(conversation);
  const isOwner = useSession()?.isOwner;
  const open = (name: DialogName): void => {
    hideMenu();
    setDialog(name);
  };
  const OpenDialog = dialog && DIALOGS[dialog];

  return (
    <>
      {!archived && !conversation.trashedAt && (
        <MenuItem
          icon={isPinned ? PinOff : Pin}
          onClick={() => pin.mutate({ conversationId }, { onSuccess: hideMenu })}
        >
          {isPinned ? "Unpin" : "Pin to the top"}
        </MenuItem>
      )}
      {access !== "read" && (
        <MenuItem icon={Pencil} onClick={() => open("rename")}>
          Rename
        </MenuItem>
      )}
      {isOwner && isCodingAgent(conversation.agent) && (
        <MenuItem icon={FileDiff} onClick={() => open("changes")}>
          Changes
        </MenuItem>
      )}
      {ExportFormat.options.map((format) => (
        <MenuLink key={format} icon={Download} href={exportPath(conversationId, format)} download onClick={hideMenu}>
          Export as {format === "md" ? "Markdown" : "JSON"}
        </MenuLink>
      ))}
      {access === "own" && (
        <>
          <MenuItem icon={ArrowRightLeft} onClick={() => open("handOver")}>
            Hand over
          </MenuItem>
          {isCodingAgent(agentOf(conversation)) && (
            <MenuItem icon={FolderInput} onClick={() => open("move")}>
              Move
            </MenuItem>
          )}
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
          <MenuItem icon={Trash2} onClick={() => trash.mutate(conversationId, { onSuccess: hideMenu })}>
            {conversation.familyId ? "Delete this version" : "Delete"}
          </MenuItem>
          {conversation.familyId && (
            <MenuItem icon={Trash2} onClick={() => trashAll.mutate(conversationId, { onSuccess: hideMenu })}>
              Delete all versions
            </MenuItem>
          )}
        </>
      )}
      <div className="px-2.5">
        <ErrorText error={pin.error ?? archive.error ?? trash.error ?? trashAll.error} />
      </div>
      {OpenDialog && <OpenDialog conversation={conversation} onClose={() => setDialog(null)} />}
    </>
  );
}
