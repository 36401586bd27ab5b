import type { Snapshot } from "@rejoin/client";
import type { Turn } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import type { Draft } from "./use-draft.ts";

/** The prompts that the server holds but has not started. */
export function QueueTray({ snapshot, draft }: { snapshot: Snapshot; draft: Draft }): ReactNode {
  const conversationId = snapshot.conversation.id;
  const cancel = useAction("cancelTurn");
  const release = useAction("releaseTurn");
  const queued = snapshot.turns.rows.filter(({ status }) => status === "queued");
  const textOf = ({ promptId }: Turn): string | undefined =>
    snapshot.messages.rows.findLast(({ id }) => id === promptId)?.text;
  // Back into the composer, since withdrawing deletes the server's copy.
  const withdraw = (turn: Turn, text: string | undefined): void =>
    cancel.mutate({ conversationId, turnId: turn.id }, { onSuccess: () => text && draft.restore(text) });

  if (queued.length === 0) return null;
  return (
    <section aria-label="Queued prompts" className="max-h-[25dvh] overflow-y-auto rounded-xl border bg-panel px-3 py-1">
      <ul className="divide-y">
        {queued.map((turn) => (
          <li key={turn.id} className="-mr-2 flex items-center gap-2 py-0.5 text-sm">
            <span className="shrink-0 font-medium text-muted text-xs">{turn.held ? "On hold" : "Queued"}</span>
            <span className="min-w-0 flex-1 truncate">{textOf(turn)?.slice(0, 500) ?? "An earlier request"}</span>
            {turn.held && <Button onClick={() => release.mutate({ conversationId, turnId: turn.id })}>Send now</Button>}
            <IconButton
              icon={Undo2}
              label="Withdraw"
              disabled={cancel.isPending}
              onClick={() => withdraw(turn, textOf(turn))}
            />
          </li>
        ))}
      </ul>
      <ErrorText error={cancel.error ?? release.error} />
    </section>
  );
}
