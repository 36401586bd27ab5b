import { describeAnswers, type FormValues, type MessageData, RejoinError } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { clsx } from "clsx";
import { MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { createContext, type ReactNode, use, useEffect } from "react";
import { readText, storeText } from "../lib/use-stored-text.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { extras } from "../shell/load-extras.ts";
import { Button } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { PlainText } from "./plain-text.tsx";

/** The conversation whose requests this person may answer. */
export const Answerable = createContext<string | null>(null);

/** For a screen that takes a request away once it is answered, and so must itself tell of an answer that came too late. */
export const OnAnswerRefused = createContext((_words: string): void => {});

const UNANSWERED = {
  waiting: "Waiting for an answer",
  answered: "Answered",
  cancelled: "Cancelled",
  expired: "Expired",
};

type PermissionProps = MessageData<"permission"> & { id: string; details: string; className: string };

export function Permission({ id, details, className, ...request }: PermissionProps): ReactNode {
  const { title, options, state, chosenOptionId, fields, isPlan } = request;
  const conversationId = use(Answerable);
  const answer = useAction("answerPermission");
  const isWaiting = state === "waiting";
  const labelOf = (optionId?: string): string | undefined => options.find((option) => option.id === optionId)?.label;
  const chosen = labelOf(chosenOptionId);
  const mine = answer.variables;
  const isMineUnused =
    mine &&
    (mine.optionId !== chosenOptionId || (fields && answer.isError && !RejoinError.from(answer.error).retryable));
  const onRefused = use(OnAnswerRefused);
  const send = (optionId: string, values?: FormValues): void => {
    if (!conversationId) return;
    answer.mutateAsync({ conversationId, messageId: id, optionId, values }).catch((error) => {
      const { code, message } = RejoinError.from(error);
      if (code === "conflict")
        onRefused(`Your “${labelOf(optionId)}” for “${title.slice(0, 80)}” was not used. ${message}`);
    });
  };
  const storageKey = `rejoin.form.${id}`;
  useEffect(() => void (!isWaiting && readText(storageKey) && storeText(storageKey, "")), [isWaiting, storageKey]);
  const answers = describeAnswers(request);
  const Icon = fields ? MessageCircleQuestion : ShieldQuestion;
  return (
    <div className={clsx("flex flex-col gap-2 text-sm", className, isWaiting && "border-warn")}>
      <div className="flex gap-2.5 font-medium">
        <Icon className={clsx("mt-0.5 size-4 shrink-0", isWaiting ? "text-warn" : "text-muted")} />
        <PlainText {...SCROLLABLE} text={title} className="max-h-60 min-w-0 flex-1 overflow-y-auto" />
      </div>
      {details && isPlan && (
        <div {...SCROLLABLE} className={clsx("overflow-y-auto sm:pl-6.5", !isWaiting && "max-h-60")}>
          <Markdown text={details} streaming={false} />
        </div>
      )}
      {details && !isPlan && (
        <PlainText {...SCROLLABLE} text={details} className="max-h-60 overflow-y-auto pl-6.5 text-muted" />
      )}
      {isWaiting && conversationId ? (
        <>
          {fields ? (
            <Deferred name="The question" code={extras}>
              {({ QuestionForm }) => (
                <QuestionForm {...{ storageKey, fields, options }} disabled={answer.isPending} onAnswer={send} />
              )}
            </Deferred>
          ) : (
            <Choices options={options} disabled={answer.isPending} onChoose={send} />
          )}
          <ErrorText error={answer.error} />
        </>
      ) : (
        <p className="whitespace-pre-wrap pl-6.5 text-muted wrap-anywhere">
          {answers.map((pair) => pair.join(/[?:]$/.test(pair[0]) ? " " : ": ")).join("\n") ||
            (chosen ? `Answer: ${chosen}` : UNANSWERED[state])}
        </p>
      )}
      {!isWaiting && isMineUnused && (
        <p role="alert" className="pl-6.5 text-danger wrap-anywhere">
          Your {fields ? "answer" : `“${labelOf(mine.optionId)}”`} was not used:{" "}
          {state === "answered" ? "another answer came first" : "it came too late"}.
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
