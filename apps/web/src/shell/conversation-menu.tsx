import { type Conversation, MAX_TITLE_LENGTH } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { Archive, ArchiveRestore, Ellipsis, type LucideIcon, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useId, useRef, useState } from "react";
import { Draft } from "../chat/draft.ts";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Modal } from "../ui/modal.tsx";
import { ErrorText } from "../ui/notices.tsx";

interface MenuProps {
  conversation: Conversation;
  label: string;
  className?: string;
}

export function ConversationMenu({ conversation, label, className }: MenuProps): ReactNode {
  const { id: conversationId, archived } = conversation;
  const menuId = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const archive = useAction("updateConversation");
  const hideMenu = (): void => menu.current?.hidePopover();
  const open = (name: typeof dialog): void => {
    hideMenu();
    setDialog(name);
  };
  return (
    <>
      <IconButton icon={Ellipsis} label={label} popoverTarget={menuId} className={className} onClick={archive.reset} />
      <div
        ref={menu}
        id={menuId}
        popover="auto"
        className="w-48 rounded-xl border bg-raised p-1 text-ink shadow-lg [position-area:bottom_span-left] [position-try-fallbacks:flip-block] not-supports-[position-area:top]:m-auto"
      >
        <MenuItem icon={Pencil} label="Rename" onClick={() => open("rename")} />
        <MenuItem
          icon={archived ? ArchiveRestore : Archive}
          label={archived ? "Unarchive" : "Archive"}
          onClick={() => archive.mutate({ conversationId, archived: !archived }, { onSuccess: hideMenu })}
        />
        <MenuItem icon={Trash2} label="Delete" onClick={() => open("delete")} />
        <div className="px-2.5">
          <ErrorText error={archive.error} />
        </div>
      </div>
      {dialog === "rename" && <RenameDialog conversation={conversation} onClose={() => setDialog(null)} />}
      {dialog === "delete" && <DeleteDialog conversation={conversation} onClose={() => setDialog(null)} />}
    </>
  );
}

function MenuItem({ icon: Icon, label, onClick }: { icon: LucideIcon; label: string; onClick(): void }): ReactNode {
  const classes =
    "flex min-h-9 w-full items-center gap-2.5 rounded-lg px-2.5 text-sm pointer-coarse:min-h-11 hover:bg-tint";
  return (
    <button type="button" onClick={onClick} className={classes}>
      <Icon className="size-4 text-muted" />
      {label}
    </button>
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
    </Question>
  );
}

interface QuestionProps {
  title: string;
  verb: string;
  tone: "primary" | "danger";
  action: { isPending: boolean; error: Error | null };
  onConfirm(): void;
  onClose(): void;
  children: ReactNode;
}

function Question({ title, verb, tone, action, onConfirm, onClose, children }: QuestionProps): ReactNode {
  return (
    <Modal label={title} onClose={onClose} className="m-auto w-md max-w-[92vw] rounded-2xl border bg-raised shadow-xl">
      <form action={onConfirm} className="flex flex-col gap-4 p-5">
        <h2 className="font-semibold text-lg">{title}</h2>
        {children}
        <ErrorText error={action.error} />
        <div className="flex justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone={tone} disabled={action.isPending}>
            {verb}
          </Button>
        </div>
      </form>
    </Modal>
  );
}
