import { attachmentsOf, type Conversation, isPrompt, type Message, typedContent } from "@rejoin/protocol";
import { clsx } from "clsx";
import { CircleAlert } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Remarks } from "../chat/rows.ts";
import { PromptActions } from "../forks/going-back.tsx";
import { formatMoment, formatTime } from "../lib/words.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { extras } from "../shell/load-extras.ts";
import { SubagentLinks } from "../transcripts/subagent-links.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { StepLabel } from "../work/step-label.tsx";
import { callOf } from "../work/steps.ts";
import { Authored } from "./authored.tsx";
import { Fold } from "./fold.tsx";
import { MessageImage } from "./message-image.tsx";
import { Permission } from "./permission.tsx";
import { PlainText } from "./plain-text.tsx";
import { PromptBubble } from "./prompt-bubble.tsx";

/** Takes no room. It shows when the words are pointed at, tapped or reached by keyboard. */
const FLOATING_FOOTER =
  "-translate-y-1/2 absolute top-0 right-0 rounded-lg border bg-raised pr-2 opacity-0 shadow-xs pointer-coarse:not-group-focus-within/message:pointer-events-none";

interface MessageViewProps extends Remarks {
  message: Message;
  conversation: Conversation | undefined;
}

export const MessageView = memo(function MessageView({
  message,
  conversation,
  ...remarks
}: MessageViewProps): ReactNode {
  return (
    <article
      aria-label={isPrompt(message) ? "Prompt" : `${message.role} ${message.kind}`}
      aria-busy={message.status === "streaming"}
      data-message-id={message.id}
      className={clsx("group/message", remarks.isInRun && "ml-2 border-l pl-4")}
    >
      <Authored message={message} conversation={conversation}>
        {typeof message.data?.note === "string" && <Divider>{message.data.note}</Divider>}
        {remarks.isUnprompted && <Divider>The agent went on by itself</Divider>}
        <ErrorBoundary
          fallback={
            <PlainText
              text={`This message could not be shown as it should be.\n${JSON.stringify(message)}`}
              className="py-2 text-muted text-sm"
            />
          }
        >
          <Body message={message} conversationId={conversation?.id ?? ""} {...remarks} />
        </ErrorBoundary>
      </Authored>
    </article>
  );
});

function Body({
  message,
  conversationId,
  isSteer,
  isAwaited,
  isPassing,
  model,
}: Remarks & { message: Message; conversationId: string }): ReactNode {
  const { id, role, kind, text, data } = message;
  const streaming = message.status === "streaming";
  const content = typedContent(message);
  if (content?.kind === "image") return <MessageImage {...{ message, conversationId }} />;
  if (content?.kind === "permission") {
    return (
      <Permission {...content.data} id={id} details={text} className="my-2 rounded-xl border bg-panel px-4 py-3" />
    );
  }
  if (isPrompt(message)) {
    return (
      <PromptBubble text={text} conversationId={conversationId} attachments={attachmentsOf(message)} isSent>
        <Footer message={message} className="flex-row-reverse" />
        {isSteer && <span className="shrink-0">Sent into the running turn</span>}
      </PromptBubble>
    );
  }
  if (role === "assistant" && kind === "text") {
    return (
      <div tabIndex={-1} className={clsx("relative pt-2 outline-none!", isPassing && "pb-1")}>
        <Markdown text={text} streaming={streaming} />
        <Footer
          message={message}
          model={model}
          className={clsx(isPassing ? FLOATING_FOOTER : "-ml-2", streaming && "invisible")}
        />
      </div>
    );
  }
  if (kind === "notice") {
    const sourceId = data?.sourceId;
    return (
      <div className="py-2 text-center text-muted text-sm">
        <PlainText text={text} />
        {typeof sourceId === "string" && (
          <Deferred name="The link" code={extras}>
            {({ SessionLink }) => <SessionLink sourceId={sourceId} />}
          </Deferred>
        )}
      </div>
    );
  }
  if (kind === "command") {
    return (
      <PlainText
        text={text}
        className="my-2 ml-auto w-fit max-w-[85%] rounded-xl border px-3 py-1.5 font-mono text-[0.8125rem]"
      />
    );
  }
  if (kind === "error") {
    return (
      <div className="flex gap-2.5 py-2 text-sm">
        <CircleAlert className="mt-0.5 size-4 shrink-0 text-danger" />
        <PlainText text={text} />
      </div>
    );
  }
  const subagent = callOf(message)?.subagent;
  return (
    <>
      {kind === "compaction" && <Divider>The conversation was compacted here</Divider>}
      {(kind !== "compaction" || text) && (
        <Fold id={id} isOpen={isAwaited} summary={<StepLabel message={message} />}>
          <Deferred name="This step" code={extras}>
            {({ StepDetails, Whole }) => (
              <Whole {...{ message, conversationId }}>
                {(whole) =>
                  kind === "compaction" ? (
                    <Markdown text={whole.text} streaming={false} />
                  ) : (
                    <StepDetails message={whole} />
                  )
                }
              </Whole>
            )}
          </Deferred>
        </Fold>
      )}
      {subagent && (
        <div className="pl-6">
          <SubagentLinks named={subagent} />
        </div>
      )}
    </>
  );
}

function Divider({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex items-center gap-3 py-3 text-center text-muted text-xs before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
      {children}
    </p>
  );
}

function Footer({ message, model, className }: { message: Message; model?: string; className: string }): ReactNode {
  const onHover = "pointer-fine:opacity-0 group-focus-within/message:opacity-100 group-hover/message:opacity-100";
  return (
    <footer className={clsx("flex min-w-0 items-center gap-1 text-muted text-xs", onHover, className)}>
      <CopyButton text={message.text} label="Copy message" />
      {isPrompt(message) && <PromptActions prompt={message} />}
      <time dateTime={message.createdAt} title={formatTime(message.createdAt)} className="truncate">
        {formatMoment(message.createdAt)}
      </time>
      {model && <span className="truncate pl-1">{model}</span>}
    </footer>
  );
}
