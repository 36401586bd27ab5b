import type { Conversation } from "@rejoin/protocol";
import { clsx } from "clsx";
import { CircleAlert, CirclePause, CircleStop } from "lucide-react";
import type { ReactNode } from "react";
import { useHasWaited } from "../lib/use-has-waited.ts";
import { extras } from "../shell/load-extras.ts";
import { Button } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { StepLabel } from "../work/step-label.tsx";
import type { Row } from "./rows.ts";
import { useContinue } from "./use-continue.ts";

/** Most answers have begun within this time. */
const PATIENCE_MS = 6000;

export function Working({ isBusy, step }: Omit<Row & { type: "working" }, "key" | "type">): ReactNode {
  const isSlow = useHasWaited(PATIENCE_MS);
  return (
    <div className="flex h-10 items-center gap-2 text-muted text-sm">
      <div role="img" aria-label="Working" className="mr-1 flex gap-1">
        {[0, 200, 400].map((delay) => (
          <span
            key={delay}
            className="size-1.5 rounded-full bg-muted motion-safe:animate-pulse"
            style={{ animationDelay: `${delay}ms` }}
          />
        ))}
      </div>
      {step ? <StepLabel message={step} /> : isSlow && !isBusy && "Still waiting for the agent…"}
    </div>
  );
}

/** In place of `Working`, while the turn's machine is not connected. */
export function WaitingFor({ name }: { name: string }): ReactNode {
  return (
    <p className="flex min-h-10 items-center gap-2.5 text-muted text-sm wrap-anywhere">
      <CirclePause className="size-4 shrink-0" />
      Waiting for {name}
    </p>
  );
}

export function TurnEnding({
  conversation,
  row,
  away,
}: {
  conversation: Conversation;
  /** The name of its machine, while that is not connected. */
  away: string | undefined;
  row: Row & { type: "ending" };
}): ReactNode {
  const { turn, hasAnswer, continuable } = row;
  const resume = useContinue();
  const failed = turn.status === "failed";
  const isInherited = conversation.forkedFrom !== null && turn.inherited;
  const { Icon, text } = failed
    ? { Icon: CircleAlert, text: "This turn failed." }
    : turn.status === "cancelled"
      ? {
          Icon: CircleStop,
          text:
            turn.stopping && away
              ? `Stopped here. ${away} has not heard yet, so its agent may still be working.`
              : "Stopped.",
        }
      : { Icon: CirclePause, text: "Interrupted before it finished. Everything up to here is saved." };
  const goOn = (
    <Button
      tone={turn.limit ? undefined : "primary"}
      disabled={resume.isPending}
      onClick={() => resume.start({ conversationId: conversation.id, turnId: turn.id })}
    >
      {hasAnswer ? "Continue" : "Retry"}
    </Button>
  );
  return (
    <div
      className={clsx("my-2 flex flex-col gap-1 text-sm", continuable && "rounded-xl border bg-panel py-2 pr-2 pl-3")}
    >
      <div className="flex flex-wrap items-center justify-end gap-x-2.5 gap-y-1">
        <Icon className={clsx("size-4 shrink-0", failed ? "text-danger" : "text-muted")} />
        <p
          className={clsx(
            "flex-1 wrap-anywhere",
            (turn.error ?? text).length > 60 && "max-sm:basis-4/5",
            !continuable && "text-muted",
          )}
        >
          {turn.error ?? text}
          {failed && continuable && isInherited && (
            <span className="block text-muted">That was before this version began.</span>
          )}
        </p>
        {continuable && !turn.limit && goOn}
      </div>
      {continuable && turn.limit && (
        <Deferred name="The usage limit" code={extras}>
          {({ LimitActions }) => <LimitActions {...{ conversation, turn }}>{goOn}</LimitActions>}
        </Deferred>
      )}
      <ErrorText error={resume.error} />
    </div>
  );
}
