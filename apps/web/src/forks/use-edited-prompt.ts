import { type Attachment, attachmentsOf, type Message } from "@rejoin/protocol";
import { useStoredText } from "../lib/use-stored-text.ts";

/** Goes before the stored text, so that a text which has been emptied can be told from one that was never touched. */
const EDITED_MARK = "=";

interface EditedPrompt {
  text: string;
  attachments: Attachment[];
  isChanged: boolean;
  write(text: string): void;
  remove(attachment: Attachment): void;
  reset(): void;
}

/** A sent prompt with the person's changes. They are stored, so that neither a reload nor Escape loses them. */
export function useEditedPrompt(conversationId: string, prompt: Message): EditedPrompt {
  const key = `rejoin.edit.${conversationId}.${prompt.id}`;
  const [storedText, storeText] = useStoredText(key);
  const [removedIds, storeRemovedIds] = useStoredText(`${key}#removed`);
  const text = storedText ? storedText.slice(EDITED_MARK.length) : prompt.text;
  return {
    text,
    attachments: attachmentsOf(prompt).filter(({ id }) => !removedIds.split(" ").includes(id)),
    isChanged: text !== prompt.text || removedIds !== "",
    write: (next) => storeText(EDITED_MARK + next),
    remove: ({ id }) => storeRemovedIds(`${removedIds} ${id}`),
    reset() {
      storeText("");
      storeRemovedIds("");
    },
  };
}
