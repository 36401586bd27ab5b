import { type Conversation, ExportFormat, exportPath, MAX_TITLE_LENGTH } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { Archive, ArchiveRestore, Download, Ellipsis, Pencil, Trash2, Users } from "lucide-react";
import { type ReactNode, useId, useRef, useState } from "react";
import { Draft } from "../chat/draft.ts";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { useAccess, useSession } from "../lib/session.ts";
import { titleOf } from "../lib/words.ts";
import { useTranscript } from "../transcripts/use-transcript.ts";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuItem, MenuLink } from "../ui/menu.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { ShareDialog } from "./share-dialog.tsx";

interface MenuProps {
  conversation: Conversation;
  label: string;
  className?: string;
}

export function ConversationMenu({ conversation, label, className }: MenuProps): ReactNode {
  const { id: conversationId, archived } = conversation;
  const menuId = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [dialog, setDialog] = useState<"rename" | "share" | "delete" | null>(null);
  const archive = useAction("updateConversation");
  const access = useAccess(conversation);
  const isOwner = useSession()?.isOwner;
  const hideMenu = (): void => menu.current?.hidePopover();
  const open = (name: typeof dialog): void => {
    hideMenu();
    setDialog(name);
  };
  const dialogProps = { conversation, onClose: () => setDialog(null) };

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
      {dialog === "rename" && <RenameDialog {...dialogProps} />}
      {dialog === "share" && <ShareDialog {...dialogProps} />}
      {dialog === "delete" && <DeleteDialog {...dialogProps} />}
    </>
  );
}

interface DialogProps {
  conversation: Conversation;
  onClose(): void;
}

function RenameDialog({ conversation, onClose }: DialogProps): ReactNode {
  const [title, setTitle] = useState(conversation.title);
  const rename = useAction("updateConversation");
  const save = (): void =>
    rename.mutate({ conversationId: conversation.id, title: title.trim() }, { onSuccess: onClose });
  return (
    <Question title="Rename conversation" verb="Save" tone="primary" action={rename} onConfirm={save} onClose={onClose}>
      <input
        aria-label="Title"
        className="field"
        maxLength={MAX_TITLE_LENGTH}
        value={title}
        onChange={(event) => setTitle(event.target.value)}
        onFocus={(event) => event.target.select()}
      />
    </Question>
  );
}

function DeleteDialog({ conversation, onClose }: DialogProps): ReactNode {
  const deletion = useAction("deleteConversation");
  // Awaited and not given as a callback, because the news of the removal can unmount this before the reply comes.
  const remove = async (): Promise<void> => {
    if (!(await deletion.mutateAsync({ conversationId: conversation.id }).catch(() => null))) return;
    new Draft(conversation.id).clear();
    onClose();
    if (location.pathname === conversationPath(conversation.id)) navigate("/");
  };
  return (
    <Question
      title="Delete conversation?"
      verb="Delete"
      tone="danger"
      action={deletion}
      onConfirm={remove}
      onClose={onClose}
    >
      <p className="text-muted wrap-anywhere">
        “{titleOf(conversation)}” and all its messages will be deleted from every device. This cannot be undone.
      </p>
      {conversation.source && <BackupWarning conversation={conversation} />}
    </Question>
  );
}

function BackupWarning({ conversation }: { conversation: Conversation }): ReactNode {
  const { revisions = [], subagents = [] } = useTranscript(conversation) ?? {};
  return (
    <>
      {conversation.disk === "present" ? (
        <p className="text-muted">
          The agent's own file stays, and will not be backed up again.
          {revisions.length > 1 && (
            <strong className="text-danger"> This is the last copy of its other revisions.</strong>
          )}
        </p>
      ) : (
        <p className="font-medium text-danger">This is the last copy: the agent no longer has it.</p>
      )}
      {revisions.length > 1 && (
        <p className="text-muted">Any revision that you have opened to read stays in Archived.</p>
      )}
      {subagents.length > 0 && <p className="text-muted">Its subagents' conversations stay, and move to the list.</p>}
    </>
  );
}
