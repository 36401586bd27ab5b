import { RejoinError, type RouteReply } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import { CirclePause, X } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { conversationPath, Link, usePath } from "../lib/navigation.tsx";
import { useStoredText } from "../lib/use-stored-text.ts";
import { counted, titleOf } from "../lib/words.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { useRecentConversations } from "./use-recent-conversations.ts";

const MAX_NAMED = 3;

type Interrupted = RouteReply<"listInterruptedTurns">["turns"][number];

/** Offers to go on with every turn that a machine's end cut short, as after a power cut. */
export function ContinueAll(): ReactNode {
  const { api } = useRejoin();
  const path = usePath();
  const listed = useRead("listInterruptedTurns").data?.turns ?? [];
  const [dismissed, dismiss] = useStoredText("rejoin.dismissed-turns");
  const turns = listed.filter(({ turnId }) => !dismissed.split(" ").includes(turnId));
  // The server continues a turn once, however many clicks and tabs ask.
  const resume = useAction(
    async (wanted: Interrupted[]) => {
      const failures: unknown[] = [];
      for (const turn of wanted) await api.call("continueTurn", turn).catch((error) => failures.push(error));
      const failure = failures.find((error) => !isOvertaken(error));
      if (failure) throw failure;
    },
    ["listInterruptedTurns"],
  );
  const error = resume.variables?.some(({ turnId }) => turns.some((turn) => turn.turnId === turnId))
    ? resume.error
    : null;

  // The open chat has a Continue of its own.
  if (!error && turns.every(({ conversationId }) => conversationPath(conversationId) === path)) return null;
  return (
    <section
      aria-label="Interrupted conversations"
      className="flex shrink-0 items-center gap-2 border-b bg-panel py-1.5 pr-1.5 pl-4 text-sm short:hidden md:pr-3 md:pl-5"
    >
      <CirclePause className="size-4 shrink-0 text-warn max-sm:hidden" />
      <div className="min-w-0 flex-1">
        <p role="status">
          {counted(turns.length, "conversation")} {turns.length === 1 ? "was" : "were"} interrupted.
        </p>
        <Titles turns={turns} />
        <ErrorText error={error} />
      </div>
      <Button tone="primary" disabled={resume.isPending} onClick={() => resume.mutate(turns)}>
        Continue all
      </Button>
      <IconButton icon={X} label="Dismiss" onClick={() => dismiss(listed.map(({ turnId }) => turnId).join(" "))} />
    </section>
  );
}

/** Its conversation has gone on by other means, or has been deleted. */
function isOvertaken(error: unknown): boolean {
  return ["conflict", "not_found"].includes(RejoinError.from(error).code);
}

function Titles({ turns }: { turns: Interrupted[] }): ReactNode {
  const named = (useRecentConversations() ?? [])
    .filter(({ id }) => turns.some(({ conversationId }) => conversationId === id))
    .slice(0, MAX_NAMED);
  return (
    named.length > 0 && (
      <p className="flex whitespace-pre text-muted text-xs">
        {named.map((conversation, index) => (
          <Fragment key={conversation.id}>
            {index > 0 && ", "}
            <Link href={conversationPath(conversation.id)} className="truncate underline">
              {titleOf(conversation)}
            </Link>
          </Fragment>
        ))}
        {turns.length > named.length && ` and ${turns.length - named.length} more`}
      </p>
    )
  );
}
