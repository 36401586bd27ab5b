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
  const answer = useAction("answerPermission");
  const isWaiting = state === "waiting";
  const labelOf = (optionId?: string): string | undefined => options.find((option) => option.id === optionId)?.label;
  const mine = answer.variables?.optionId;
  return (
    <div className={clsx(className, isWaiting && "border-warn")}>
      <div className="flex gap-2.5 font-medium">
        <ShieldQuestion className={clsx("mt-0.5 size-4 shrink-0", isWaiting ? "text-warn" : "text-muted")} />
        <PlainText {...SCROLLABLE} text={title} className="max-h-60 min-w-0 flex-1 overflow-y-auto" />
      </div>
      {details && <PlainText {...SCROLLABLE} text={details} className="max-h-60 overflow-y-auto pl-6.5 text-muted" />}
      {isWaiting && conversationId ? (
        <>
          <Choices
            options={options}
            disabled={answer.isPending}
            onChoose={(optionId) => answer.mutate({ conversationId, messageId: id, optionId })}
          />
          <ErrorText error={answer.error} />
        </>
      ) : (
        <p className="pl-6.5 text-muted wrap-anywhere">{labelOf(chosenOptionId) ?? UNANSWERED[state]}</p>
      )}
      {!isWaiting && mine !== undefined && mine !== chosenOptionId && (
        <p role="alert" className="pl-6.5 text-danger wrap-anywhere">
          Your “{labelOf(mine)}” was not used: {state === "answered" ? "another answer came first" : "it came too late"}
          .
        </p>
      )}
    </div>
  );
}

interface ChoicesProps extends Pick<PermissionProps, "options"> {
  disabled: boolean;
  onChoose(optionId: string): void;
}

function Choices({ options, disabled, onChoose }: ChoicesProps): ReactNode {
  // Some agents put a standing permission first, where a thumb would find it.
  const ordered = options.toSorted((a, b) => Number(a.lasting ?? false) - Number(b.lasting ?? false));
  const usual = ordered.find(({ effect, lasting }) => effect === "allow" && !lasting);
  return (
    <div className="flex flex-wrap gap-2 sm:pl-6.5">
      {ordered.map((option) => (
        <Button
          key={option.id}
          tone={option === usual ? "primary" : "plain"}
          className="max-w-full py-1 text-left wrap-anywhere"
          disabled={disabled}
          onClick={() => onChoose(option.id)}
        >
          {option.label}
        </Button>
      ))}
    </div>
  );
}
