import type { OutboxEntry } from "@rejoin/client";
import { useConnectionStatus, useRejoin } from "@rejoin/react";
import type { ReactNode } from "react";
import { PromptBubble } from "../messages/prompt-bubble.tsx";
import { Button } from "../ui/button.tsx";
import type { Draft } from "./draft.ts";

export function UnsentPrompt({ entry, draft }: { entry: OutboxEntry; draft: Draft }): ReactNode {
  const { outbox } = useRejoin();
  const offline = useConnectionStatus() === "offline";
  const edit = (): void => {
    draft.restore(entry.text);
    void outbox.discard(entry.id);
  };
  return (
    <article aria-label="Unsent prompt">
      <PromptBubble text={entry.text}>
        {entry.state === "rejected" && (
          <span role="alert" className="text-danger">
            Not sent: {entry.error.message}
          </span>
        )}
        {entry.state === "accepted" && "Sent"}
        {entry.state === "waiting" && (offline ? "Saved here. It will be sent when you are back online." : "Sending…")}
        {(entry.state === "rejected" || (entry.state === "waiting" && offline)) && (
          <Button className="mt-1" onClick={edit}>
            Edit
          </Button>
        )}
      </PromptBubble>
    </article>
  );
}
