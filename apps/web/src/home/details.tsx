// What Home says of a conversation, in each of its sections.
import { isCodingAgent, type ListedConversation } from "@rejoin/protocol";
import { useConnectionStatus } from "@rejoin/react";
import { CircleAlert, CirclePause, FileDiff, LoaderCircle, type LucideIcon, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { useSession } from "../lib/session.ts";
import { useNow } from "../lib/use-now.ts";
import { counted, formatSpan, formatWhen } from "../lib/words.ts";
import { usePlace } from "../machines/use-place.ts";
import { plainWordsOf } from "../markdown/spoken.ts";
import { MessageView } from "../messages/message-view.tsx";
import { Answerable } from "../messages/permission.tsx";

type DetailsProps = { conversation: ListedConversation };

function Line({
  icon: Icon,
  look = "",
  children,
}: {
  icon: LucideIcon;
  look?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <p className="flex gap-2 text-muted">
      <Icon className={`mt-0.5 size-4 shrink-0 ${look}`} />
      {children}
    </p>
  );
}

export function NeedsYou({ conversation }: DetailsProps): ReactNode {
  const { id, agent, needsYou, activity } = conversation;
  const mayAnswer = useSession()?.isOwner && isCodingAgent(agent);
  const [request, ...edits] = activity?.request ?? [];
  if (request) {
    return (
      <Answerable value={mayAnswer ? id : null}>
        <div className="-mb-2 relative [&_.border-warn]:border-transparent">
          {[...edits, request].map((message) => (
            <MessageView key={message.id} message={message} conversation={conversation} />
          ))}
        </div>
      </Answerable>
    );
  }
  if (needsYou === "permission") {
    return (
      <Line icon={ShieldQuestion} look="text-warn">
        It is waiting for your answer. Open it to read what it asks.
      </Line>
    );
  }
  const hasFailed = needsYou === "failed";
  return (
    <Line icon={hasFailed ? CircleAlert : CirclePause} look={hasFailed ? "text-danger" : "text-warn"}>
      <span className="line-clamp-2 text-ink wrap-anywhere">
        {activity?.error ?? (hasFailed ? "Its last turn failed." : "Its last turn was interrupted.")}
      </span>
    </Line>
  );
}

/** Each line is one line high, so that the rows below stay still as the agent works. */
export function Working({ conversation }: DetailsProps): ReactNode {
  const { running, activity } = conversation;
  const place = usePlace(conversation);
  const isOffline = useConnectionStatus() === "offline";
  const now = useNow(1000);
  if (!running && activity?.continuesAt)
    return <Line icon={CirclePause}>Continues {formatWhen(activity.continuesAt)}, when its usage limit resets</Line>;
  if (place?.isAway || !running)
    return <Line icon={CirclePause}>Waiting {place?.isAway ? `for ${place.name}` : "to start"}</Line>;
  return (
    <>
      <Line icon={LoaderCircle} look={isOffline ? "" : "text-accent motion-safe:animate-spin"}>
        <span className="mr-auto truncate text-ink">{activity?.step ?? "Working"}</span>
        {activity?.since && !isOffline && (
          <span className="shrink-0 tabular-nums">for {formatSpan(now - Date.parse(activity.since))}</span>
        )}
      </Line>
      {activity?.planStep && <p className="truncate pl-6 text-muted">{activity.planStep}</p>}
    </>
  );
}

export function Finished({ conversation: { activity } }: DetailsProps): ReactNode {
  if (!activity) return null;
  const { lastWords, files, paths } = activity;
  return (
    <>
      {lastWords && (
        <p dir="auto" className="line-clamp-2 wrap-anywhere">
          {plainWordsOf(lastWords)}
        </p>
      )}
      {files > 0 && (
        <Line icon={FileDiff}>
          <span className="truncate">
            {counted(files, "file")} changed
            {paths.length > 0 && `: ${paths.join(", ")}${files > paths.length ? ", …" : ""}`}
          </span>
        </Line>
      )}
    </>
  );
}
