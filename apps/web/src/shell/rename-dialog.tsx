import { type Conversation, MAX_TITLE_LENGTH } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Question } from "../ui/question.tsx";

export function RenameDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }): ReactNode {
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
