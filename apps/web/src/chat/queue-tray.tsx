import {
  attachmentsOf,
  type Conversation,
  isCodingAgent,
  type Message,
  RejoinError,
  summaryOf,
  type Turn,
} from "@rejoin/protocol";
import { useAction, useOnReconnect, useRejoin } from "@rejoin/react";
import { clsx } from "clsx";
import { Undo2, X } from "lucide-react";
import { type ReactNode, useContext, useRef } from "react";
import { keepCopies } from "../attachments/keep-copies.ts";
import { formatWhen } from "../lib/words.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { focusComposer } from "./composer-focus.ts";
import type { Draft } from "./draft.ts";
import { LoadedMessages } from "./loaded-messages.ts";

interface QueueTrayProps {
  conversation: Conversation;
  turns: readonly Turn[];
  draft: Draft;
}

/** The prompts that the server holds but has not started. */
export function QueueTray({ conversation, turns, draft }: QueueTrayProps): ReactNode {
  const { api, connection } = useRejoin();
  const conversationId = conversation.id;
  const messages = useContext(LoadedMessages);
  const queued = turns.filter(({ status, unprompted }) => status === "queued" && !unprompted);
  const loaded = ({ promptId }: Turn): Pick<Message, "text" | "data"> | undefined =>
    promptId === null ? { text: "", data: null } : messages?.findLast(({ id }) => id === promptId);

  const release = useAction("releaseTurn");
  const lastWithdrawn = useRef(Number.POSITIVE_INFINITY);
  /** A turn whose withdrawal got no reply. Its text is in the composer, and the server may still have it queued. */
  const unanswered = useRef<Turn>(null);
  const withdraw = useAction(async ({ turn, isRetry }: { turn: Turn; isRetry?: true }) => {
    if (connection.status === "offline") {
      throw new RejoinError("upstream_failure", "You are offline, so it was not withdrawn.");
    }
    const itself = { conversationId, around: turn.promptId ?? undefined, limit: 1 };
    const prompt = loaded(turn) ?? (await api.call("readMessages", itself)).messages[0];
    const [text, attachments] = [prompt?.text ?? "", attachmentsOf(prompt)];
    // Into the composer first, since withdrawing deletes the server's copy and its reply may never come.
    if (!isRetry) {
      if (!draft.has(text)) draft.putBack(text, turn.ordinal > lastWithdrawn.current ? "last" : "first");
      draft.attachments.add(attachments);
    }
    void keepCopies(conversationId, attachments);
    lastWithdrawn.current = turn.ordinal;
    await api.call("withdrawTurn", { conversationId, turnId: turn.id }).catch((error) => {
      if (RejoinError.from(error).retryable) unanswered.current = turn;
      else {
        draft.take(text);
        draft.attachments.remove(attachments);
      }
      throw error;
    });
  });
  useOnReconnect(() => {
    const turn = unanswered.current;
    unanswered.current = null;
    if (turn && queued.some(({ id }) => id === turn.id)) withdraw.mutate({ turn, isRetry: true });
  });

  const error = <ErrorText error={withdraw.error ?? release.error} />;
  const isRunning = turns.some(({ status }) => status === "running");
  if (queued.length === 0) return isRunning && error;
  const { agent, host } = conversation;
  const waitingFor = host && isCodingAgent(agent) && !isRunning ? `Waiting for ${host}` : "Queued";
  const isSteering = ({ steers }: Turn): boolean =>
    turns.some(({ id, status, stopping }) => id === steers && (status === "running" || stopping));
  const awaited = queued.find(({ notBefore }) => notBefore);
  const first = awaited ?? queued[0];
  const isHeld = queued.some(({ held }) => held) || awaited !== undefined;
  const stateOf = (turn: Turn): string => {
    if (turn.held) return "On hold";
    if (turn.notBefore) return "At the reset";
    return isSteering(turn) ? "Sending now" : isHeld ? "Next" : waitingFor;
  };
  return (
    <section aria-label="Queued prompts" className="max-h-[25cqh] overflow-y-auto rounded-xl border bg-panel px-3 py-1">
      <ul className="divide-y">
        {[...new Set([first ?? [], queued].flat())].map((turn) => (
          <li key={turn.id} className="-mr-2 flex items-center gap-2 py-0.5 text-sm">
            <span
              className={clsx(
                "max-w-1/2 shrink-0 truncate font-medium text-muted text-xs",
                turn.notBefore && "max-sm:sr-only",
              )}
            >
              {stateOf(turn)}
            </span>
            <span className={clsx("min-w-0 flex-1", !turn.notBefore && "truncate")}>
              {turn.promptId === null
                ? `Continue ${turn.notBefore ? formatWhen(turn.notBefore) : ""}`
                : summaryOf(loaded(turn)?.text.slice(0, 500) ?? "…", attachmentsOf(loaded(turn)))}
            </span>
            {isHeld && turn === first && (
              <Button
                onClick={() => {
                  focusComposer();
                  release.mutate({ conversationId, turnId: turn.id });
                }}
              >
                {queued.length > 1 ? "Send all" : "Send now"}
              </Button>
            )}
            <IconButton
              icon={turn.notBefore ? X : Undo2}
              label={turn.notBefore ? "Cancel continuing at the reset" : "Withdraw"}
              disabled={withdraw.isPending || isSteering(turn)}
              onClick={() => {
                focusComposer();
                withdraw.mutate({ turn });
              }}
            />
          </li>
        ))}
      </ul>
      {error}
    </section>
  );
}
