import type { OutboxEntry } from "@rejoin/client";
import { useAction, useConnectionStatus, useRejoin } from "@rejoin/react";
import type { ReactNode } from "react";
import { navigate } from "../lib/navigation.tsx";
import { PromptBubble } from "../messages/prompt-bubble.tsx";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { composerErrors, hasComposer } from "./composer.tsx";
import { Draft } from "./draft.ts";

interface UnsentPromptProps {
  entry: OutboxEntry;
  /** Where Edit puts its text. */
  draft: Draft;
  onEdit?(): void;
}

/** False for a prompt that is simply on its way, which is over in a moment. */
export function isStuck(entry: OutboxEntry, isOffline: boolean): boolean {
  return entry.state === "waiting" ? isOffline || entry.error !== undefined : entry.state !== "accepted";
}

export function UnsentPrompt({ entry, draft, onEdit }: UnsentPromptProps): ReactNode {
  const { outbox } = useRejoin();
  const isOffline = useConnectionStatus() === "offline";
  const { id, conversationId, state, attachments = [] } = entry;
  // An upload can take minutes, so it can be called off.
  const canTakeBack = (isStuck(entry, isOffline) || isUploading(entry)) && !(isOffline && entry.mayHaveArrived);

  const edit = async (): Promise<void> => {
    // A conversation that is deleted, or only to be read, has no composer. The text then goes to a new chat, with the draft.
    const target = hasComposer() ? draft : new Draft(null);
    await outbox.edit(id, (text, attachments) => {
      if (target.key !== draft.key) draft.moveTo(target);
      if (state !== "editing" || !target.text.includes(text)) target.putBack(text);
      target.attachments.add(attachments);
      onEdit?.();
    });
    if (target === draft) return;
    await outbox.discard(id);
    navigate("/");
  };
  const action = useAction(async (name: "edit" | "withdraw" | "retry") => {
    composerErrors.emit(null);
    await (name === "edit" ? edit() : outbox[name](id)).catch((error: Error) => {
      // A prompt that turns out to have arrived leaves the outbox and takes this bubble with it, so the composer says why.
      if (!hasComposer()) throw error;
      composerErrors.emit(error);
    });
  });

  return (
    <article aria-label="Unsent prompt">
      <PromptBubble
        text={entry.text}
        conversationId={conversationId}
        attachments={attachments}
        isSent={state === "accepted"}
      >
        <div className="flex flex-wrap items-center justify-end gap-2 pt-1 text-right">
          {state === "rejected" ? (
            <span role="alert" className="text-danger wrap-anywhere">
              Not sent: {entry.error.message} {entry.mayHaveArrived && "An earlier try may have arrived."}
            </span>
          ) : (
            wordsFor(entry, isOffline)
          )}
          {canTakeBack && (
            <div className="flex gap-2">
              {state === "rejected" && <Button onClick={() => action.mutate("retry")}>Try again</Button>}
              <Button onClick={() => action.mutate("edit")}>Edit</Button>
              <Button onClick={() => action.mutate("withdraw")}>Discard</Button>
            </div>
          )}
          <ErrorText error={action.error} />
        </div>
      </PromptBubble>
    </article>
  );
}

function isUploading({ state, attachments = [], uploaded = [] }: OutboxEntry): boolean {
  return state === "waiting" && attachments.some(({ id }) => !uploaded.includes(id));
}

function wordsFor(entry: OutboxEntry, isOffline: boolean): string {
  if (entry.state === "editing") return "Being edited. The next prompt that you send here takes its place.";
  if (entry.state === "behind") return "It waits for the prompt above.";
  if (entry.state !== "waiting") return "Sent";
  if (!isOffline)
    return entry.error ? `Still trying. ${entry.error.message}` : isUploading(entry) ? "Uploading…" : "Sending…";
  return entry.mayHaveArrived
    ? "Saved here. It may have arrived already. If not, it will be sent when you are back online."
    : "Saved here. It will be sent when you are back online.";
}
