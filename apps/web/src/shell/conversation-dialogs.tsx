import { type Conversation, MAX_TITLE_LENGTH } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Draft } from "../chat/draft.ts";
import { HandOverDialog } from "../forks/hand-over-dialog.tsx";
import { MoveDialog } from "../forks/move-dialog.tsx";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { useTranscript } from "../transcripts/use-transcript.ts";
import { Question } from "../ui/question.tsx";
import { ShareDialog } from "./share-dialog.tsx";

const DIALOGS = {
  rename: RenameDialog,
  share: ShareDialog,
  handOver: HandOverDialog,
  move: MoveDialog,
  delete: DeleteDialog,
};
export type DialogName = keyof typeof DIALOGS;

interface DialogProps {
  conversation: Conversation;
  onClose(): void;
}

export function ConversationDialog({ name, ...props }: DialogProps & { name: DialogName }): ReactNode {
  const Named = DIALOGS[name];
  return <Named {...props} />;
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
  const deletion = useAction("deleteFromTrash");
  // Awaited and not given as a callback, because the news of the removal can unmount this before the reply comes.
  const remove = async (): Promise<void> => {
    if (!(await deletion.mutateAsync({ conversationId: conversation.id }).catch(() => null))) return;
    new Draft(conversation.id).clear();
    onClose();
    if (location.pathname === conversationPath(conversation.id)) navigate("/trash");
  };
  return (
    <Question
      title="Delete for good?"
      verb="Delete for good"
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
      {revisions.length > 1 && <p className="text-muted">Any saved copy that you have opened stays in Archived.</p>}
      {subagents.length > 0 && <p className="text-muted">Its subagents' conversations are deleted with it.</p>}
    </>
  );
}
