import type { Conversation } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { Draft } from "../chat/draft.ts";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { useTranscript } from "../transcripts/use-transcript.ts";
import { Question } from "../ui/question.tsx";

export function DeleteDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }): ReactNode {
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
          {revisions.length > 1 && <strong className="text-danger"> Its other saved copies exist only here.</strong>}
        </p>
      ) : (
        <p className="font-medium text-danger">This is the last copy: the agent no longer has it.</p>
      )}
      {revisions.length > 1 && <p className="text-muted">Any saved copy that you have opened stays in Archived.</p>}
      {subagents.length > 0 && <p className="text-muted">Its subagents' conversations are deleted with it.</p>}
    </>
  );
}
