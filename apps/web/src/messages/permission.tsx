import type { MessageData } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { clsx } from "clsx";
import { ShieldQuestion } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { PlainText } from "./plain-text.tsx";

/** The conversation whose requests this person may answer. */
export const Answerable = createContext<string | null>(null);

const UNANSWERED = {
  waiting: "Waiting for an answer",
  answered: "Answered",
  cancelled: "Cancelled",
  expired: "Expired",
};

type PermissionProps = MessageData<"permission"> & { id: string; details: string; className: string };

export function Permission({
  id,
  title,
  details,
  options,
  state,
  chosenOptionId,
  className,
}: PermissionProps): ReactNode {
  const conversationId = use(Answerable);
  const isWaiting = state === "waiting";
  return (
    <div className={clsx(className, isWaiting && "border-warn")}>
      <div className="flex gap-2.5 font-medium">
        <ShieldQuestion className={clsx("mt-0.5 size-4 shrink-0", isWaiting ? "text-warn" : "text-muted")} />
        <PlainText {...SCROLLABLE} text={title} className="max-h-60 min-w-0 flex-1 overflow-y-auto" />
      </div>
      {details && <PlainText {...SCROLLABLE} text={details} className="max-h-60 overflow-y-auto pl-6.5 text-muted" />}
      {isWaiting && conversationId ? (
        <Choices conversationId={conversationId} messageId={id} options={options} />
      ) : (
        <p className="pl-6.5 text-muted wrap-anywhere">
          {options.find((option) => option.id === chosenOptionId)?.label ?? UNANSWERED[state]}
        </p>
      )}
    </div>
  );
}

function Choices({
  options,
  ...request
}: { conversationId: string; messageId: string } & Pick<PermissionProps, "options">): ReactNode {
  const answer = useAction("answerPermission");
  // Some agents put a standing permission first, where a thumb would find it.
  const ordered = options.toSorted((a, b) => Number(a.lasting ?? false) - Number(b.lasting ?? false));
  const usual = ordered.find(({ effect, lasting }) => effect === "allow" && !lasting);
  return (
    <>
      <div className="flex flex-wrap gap-2 sm:pl-6.5">
        {ordered.map((option) => (
          <Button
            key={option.id}
            tone={option === usual ? "primary" : "plain"}
            className="max-w-full py-1 text-left wrap-anywhere"
            disabled={answer.isPending}
            onClick={() => answer.mutate({ ...request, optionId: option.id })}
          >
            {option.label}
          </Button>
        ))}
      </div>
      <ErrorText error={answer.error} />
    </>
  );
}
