import {
  type Attachment,
  attachmentsOf,
  type Conversation,
  isCodingAgent,
  MAX_PAGE_ROWS,
  type Message,
  type RestorePreview as Preview,
} from "@rejoin/protocol";
import { useAction, useRejoin } from "@rejoin/react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { agentOf } from "../agents/agent-of.ts";
import { RemovableAttachments } from "../attachments/removable-attachments.tsx";
import { RAN_ELSEWHERE, useRanElsewhere } from "../changes/ran-elsewhere.ts";
import { RestorePreview } from "../changes/restore-preview.tsx";
import { Draft } from "../chat/draft.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox } from "../ui/checkbox.tsx";
import { Question } from "../ui/question.tsx";
import { useEditedPrompt } from "./use-edited-prompt.ts";
import { useFork } from "./use-fork.ts";
import { useLeftBehind } from "./use-left-behind.tsx";

export type Way = "edit" | "regenerate" | "back";

const WORDS: Record<Way, { title: string; verb: string; what: string }> = {
  edit: {
    title: "Edit this prompt",
    verb: "Send",
    what: "It is sent in a new version, which has all that came before it.",
  },
  regenerate: {
    title: "Regenerate the answer?",
    verb: "Regenerate",
    what: "The prompt is sent again in a new version, which has all that came before it.",
  },
  back: {
    title: "Go back to here?",
    verb: "Go back",
    what: "A new version has all that came before this prompt, and the prompt waits in its composer.",
  },
};

interface GoBackProps {
  way: Way;
  prompt: Message;
  conversation: Conversation;
  onClose(): void;
}

export function GoBackDialog({ way, prompt, conversation, onClose }: GoBackProps): ReactNode {
  const { api, outbox } = useRejoin();
  const { title, verb, what } = WORDS[way];
  const edited = useEditedPrompt(conversation.id, prompt);
  const { text, attachments } = way === "edit" ? edited : { text: prompt.text, attachments: attachmentsOf(prompt) };
  const fork = useFork(async ({ id }) => {
    const draft = new Draft(id);
    draft.write(text);
    draft.attachments.add(attachments);
    if (way === "edit") edited.reset();
    if (way === "back") return;
    const addToOutbox = async (sent: string, attached?: Attachment[]): Promise<void> => {
      await outbox.add({ conversationId: id, text: sent, attachments: attached });
    };
    // If the outbox cannot store the prompt, it is still in the new version's composer.
    await draft.send(addToOutbox).catch(() => {});
  });
  const isBlank = !text.trim() && attachments.length === 0;
  const [restoresFiles, setRestoresFiles] = useState(false);
  const [preview, setPreview] = useState<Preview | null>(null);
  const { stop, leftBehind } = useLeftBehind(conversation.id);
  const stopNow = useAction(async () => {
    const conversationId = conversation.id;
    const { turns } = await api.call("readTurns", { conversationId, limit: MAX_PAGE_ROWS });
    const running = turns.find(({ status }) => status === "running");
    if (running) await api.call("cancelTurn", { conversationId, turnId: running.id });
  });
  const isUnready = isBlank || (restoresFiles && (stop || !preview)) || fork.isPending;
  const confirm = (): void => {
    if (isUnready) return;
    const files = restoresFiles && { restoreFiles: true, fingerprint: preview?.fingerprint };
    fork.mutate({ conversationId: conversation.id, before: prompt.id, stop, ...files });
  };
  const onKeyDown = ({ key, ctrlKey, metaKey }: KeyboardEvent): void =>
    void (key === "Enter" && (ctrlKey || metaKey) && confirm());
  const isCoding = isCodingAgent(agentOf(conversation));
  const ranElsewhere = useRanElsewhere(conversation.id, prompt.turnId);
  return (
    <Question
      {...{ title, verb, onClose }}
      tone="primary"
      action={{ error: fork.error ?? stopNow.error, isPending: isUnready }}
      onConfirm={confirm}
    >
      {way === "edit" && (
        <textarea
          aria-label="Prompt"
          required={attachments.length === 0}
          rows={3}
          value={text}
          onChange={({ target }) => edited.write(target.value)}
          onKeyDown={onKeyDown}
          ref={putCaretAtEnd}
          className="field field-sizing-content max-h-[40cqh] min-h-20 resize-none py-2"
        />
      )}
      {way === "edit" && (
        <RemovableAttachments attachments={attachments} conversationId={conversation.id} onRemove={edited.remove} />
      )}
      {way === "edit" && edited.isChanged && (
        <Button tone="quiet" className="-my-2 self-end" onClick={edited.reset}>
          Undo my changes
        </Button>
      )}
      {way !== "edit" && attachments.length > 0 && (
        <p className="text-sm wrap-anywhere">Attached: {attachments.map(({ name }) => name).join(", ")}</p>
      )}
      <p className="text-muted text-sm">
        {what} This version stays as it is.
        {Object.keys(conversation.members).length > 0 && " The new one is not shared until you share it."}
      </p>
      {leftBehind}
      {ranElsewhere && <p className="text-muted text-sm">{RAN_ELSEWHERE}</p>}
      {isCoding && prompt.turnId && !ranElsewhere && (
        <Checkbox checked={restoresFiles} onChange={setRestoresFiles}>
          Restore the files too
        </Checkbox>
      )}
      {restoresFiles && stop && (
        <Button disabled={stopNow.isPending} onClick={() => stopNow.mutate()}>
          Stop it now, and show what will change
        </Button>
      )}
      {restoresFiles && !stop && prompt.turnId && (
        <RestorePreview conversationId={conversation.id} turnId={prompt.turnId} onPreview={setPreview} />
      )}
    </Question>
  );
}

function putCaretAtEnd(field: HTMLTextAreaElement | null): void {
  field?.setSelectionRange(field.value.length, field.value.length);
}
