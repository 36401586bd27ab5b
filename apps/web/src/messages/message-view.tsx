import { attachmentsOf, type Conversation, isPrompt, type Message, typedContent } from "@rejoin/protocol";
import { clsx } from "clsx";
import { Brain, CircleAlert, Info, type LucideIcon } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Remarks } from "../chat/rows.ts";
import { PromptActions } from "../forks/going-back.tsx";
import { formatTime } from "../lib/words.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { extras } from "../shell/preloading.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { Authored } from "./authored.tsx";
import { Fold } from "./fold.tsx";
import { PlainText } from "./plain-text.tsx";
import { PromptBubble } from "./prompt-bubble.tsx";
import { TypedContentView, Value } from "./typed-content.tsx";
import { Whole } from "./whole.tsx";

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
      className="group/message"
    >
      <Authored message={message} conversation={conversation}>
        {typeof message.data?.note === "string" && <Divider>{message.data.note}</Divider>}
        {remarks.isUnprompted && <Divider>The agent went on by itself</Divider>}
        <ErrorBoundary fallback={<Value label="This message could not be shown as it should be" value={message} />}>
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
  model,
}: Remarks & { message: Message; conversationId: string }): ReactNode {
  const { id, role, kind, text, data } = message;
  const streaming = message.status === "streaming";
  const content = typedContent(message);
  if (content) return <TypedContentView {...{ message, conversationId, content, isAwaited }} />;
  const whole = (show: (whole: Message) => ReactNode): ReactNode => (
    <Whole {...{ message, conversationId }}>{show}</Whole>
  );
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
      <div className="pt-2">
        <Markdown text={text} streaming={streaming} />
        <Footer message={message} model={model} className={clsx("-ml-2", streaming && "invisible")} />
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
  if (kind === "compaction") {
    return (
      <>
        <Divider>The conversation was compacted here</Divider>
        {text && (
          <Fold id={id} summary={<Label icon={Info} text="The summary that the agent kept" busy={false} />}>
            {whole(({ text }) => (
              <Markdown text={text} streaming={false} />
            ))}
          </Fold>
        )}
      </>
    );
  }
  if (kind === "context" && typeof data?.label === "string") {
    return (
      <Fold id={id} summary={<Label icon={Info} text={data.label} busy={streaming} />}>
        {whole(({ text }) => (
          <Value value={text} />
        ))}
      </Fold>
    );
  }
  if (kind === "reasoning") {
    return (
      <Fold id={id} summary={<Label icon={Brain} text={streaming ? "Thinking…" : "Reasoning"} busy={streaming} />}>
        {whole(({ text }) => (
          <PlainText text={text} className="text-muted leading-relaxed" />
        ))}
      </Fold>
    );
  }
  return (
    <Fold id={id} summary={<Label icon={Info} text={kind === "text" ? `${role} message` : kind} busy={streaming} />}>
      {whole(({ text, data }) => (
        <>
          <Value value={text} />
          <Value value={data} />
        </>
      ))}
    </Fold>
  );
}

function Divider({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex items-center gap-3 py-3 text-center text-muted text-xs before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
      {children}
    </p>
  );
}

function Label({ icon: Icon, text, busy }: { icon: LucideIcon; text: string; busy: boolean }): ReactNode {
  return (
    <>
      <Icon className={clsx("size-4 shrink-0", busy && "motion-safe:animate-pulse")} />
      <span className="truncate first-letter:uppercase">{text}</span>
    </>
  );
}

function Footer({ message, model, className }: { message: Message; model?: string; className: string }): ReactNode {
  const onHover = "pointer-fine:opacity-0 group-focus-within/message:opacity-100 group-hover/message:opacity-100";
  return (
    <footer className={clsx("flex min-w-0 items-center gap-1 text-muted text-xs", onHover, className)}>
      <CopyButton text={message.text} label="Copy message" />
      {isPrompt(message) && <PromptActions prompt={message} />}
      <time dateTime={message.createdAt} className="truncate pointer-coarse:hidden">
        {formatTime(message.createdAt)}
      </time>
      {model && <span className="truncate pl-1">{model}</span>}
    </footer>
  );
}
