import type { Conversation, Turn } from "@rejoin/protocol";
import { type ReactNode, useState } from "react";
import { useContinue } from "../chat/use-continue.ts";
import { useAccess } from "../lib/session.ts";
import { useIsPast } from "../lib/use-is-past.ts";
import { formatWhen } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { HandOverDialog } from "./hand-over-dialog.tsx";

interface LimitActionsProps {
  conversation: Conversation;
  turn: Turn;
  /** Continues at once. */
  children: ReactNode;
}

/** The ways on from a usage limit. */
export function LimitActions({ conversation, turn, children }: LimitActionsProps): ReactNode {
  const resetsAt = turn.limit?.resetsAt ?? null;
  const hasReset = useIsPast(resetsAt);
  const wait = useContinue();
  const [isHandingOver, setHandingOver] = useState(false);
  const mayHandOver = useAccess(conversation) === "own";
  return (
    <>
      <div className="flex flex-wrap items-center justify-end gap-2">
        <p className="flex-auto font-medium">
          {!resetsAt && "This is a usage limit. The provider did not say when it resets."}
          {resetsAt && `The usage limit ${hasReset ? "was reset" : "resets"} ${formatWhen(resetsAt)}.`}
        </p>
        <div className="flex flex-wrap justify-end gap-2 max-sm:w-full max-sm:*:flex-auto">
          {mayHandOver && (
            <Button aria-haspopup="dialog" onClick={() => setHandingOver(true)}>
              Hand over
            </Button>
          )}
          {resetsAt && !hasReset && (
            <Button
              disabled={wait.isPending}
              onClick={() => wait.start({ conversationId: conversation.id, turnId: turn.id, atReset: true })}
            >
              Continue at the reset
            </Button>
          )}
          {children}
        </div>
      </div>
      <ErrorText error={wait.error} />
      {isHandingOver && <HandOverDialog conversation={conversation} onClose={() => setHandingOver(false)} />}
    </>
  );
}
