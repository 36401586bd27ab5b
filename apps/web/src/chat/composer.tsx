import { type Attachment, Listeners } from "@rejoin/protocol";
import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { AttachButton } from "../attachments/attach-button.tsx";
import type { Recipient } from "../attachments/attaching.ts";
import { useAttaching } from "../attachments/use-attaching.ts";
import { onStoredText } from "../lib/use-stored-text.ts";
import { extras } from "../shell/load-extras.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import { ErrorText } from "../ui/notices.tsx";
import type { CompletionsProps } from "./completions.tsx";
import { focusComposer, hasKeyboard } from "./composer-focus.ts";
import type { Draft } from "./draft.ts";

interface ComposerProps {
  draft: Draft;
  /** Resolves once the prompt is safe. Null while there is nobody to send it to. */
  onSend: ((text: string, attachments?: Attachment[]) => Promise<void>) | null;
  /** It only keeps a draft in sight, in a conversation that takes no more prompts. */
  isClosed?: boolean;
  /** Without a recipient, nothing can be attached. */
  recipient?: Recipient;
  /** Given while a turn is running. */
  onStop?: () => void;
  /** Sends a prompt into the running turn, without waiting for its end. Given only while a turn is running. */
  onSteer?: ComposerProps["onSend"];
  suggest?(field: Pick<CompletionsProps, "input" | "text" | "write">): ReactNode;
  children?: ReactNode;
}

/** Shown above the composer that is on screen. Null clears it. */
export const composerErrors = new Listeners<Error | null>();

let usableComposers = 0;
/** Whether a prompt can be typed and sent on this screen. */
export const hasComposer = (): boolean => usableComposers > 0;

export function Composer(props: ComposerProps): ReactNode {
  const { draft, onSend, isClosed, recipient, onStop, onSteer, suggest, children } = props;
  const input = useRef<HTMLTextAreaElement>(null);
  const [error, setError] = useState<Error | null>(null);
  const text = useSyncExternalStore(onStoredText, () => draft.text);
  const attaching = useAttaching(draft, recipient, setError);
  const isHeldUp = attaching.isBusy || attaching.refusal !== null;
  const hasContent = (): boolean => draft.text.trim() !== "" || draft.attachments.list.length > 0;
  const canSend = onSend !== null && !isHeldUp && hasContent();

  useEffect(() => composerErrors.add(setError), []);
  useEffect(() => {
    if (isClosed) return undefined;
    usableComposers++;
    return () => void usableComposers--;
  }, [isClosed]);

  useEffect(() => {
    if (!hasKeyboard() || document.activeElement?.closest("[data-keeps-focus]")) return;
    input.current?.focus();
    input.current?.setSelectionRange(input.current.value.length, input.current.value.length);
  }, []);

  const send = (how = onSend): void => {
    if (!how || isHeldUp || !hasContent()) return;
    setError(null);
    draft.send(how).catch((cause: Error) => {
      setError(new Error(`This browser could not store the prompt, so it was not sent. ${cause.message}`));
    });
  };

  const steerByButton = (): void => {
    send(onSteer);
    focusComposer();
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    // While an input method is composing, Enter and Escape are its own. Safari says so only by this key code.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape" && !event.shiftKey) onStop?.();
    if (event.key !== "Enter" || event.shiftKey || !(hasKeyboard() || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    // A held Enter may have been meant for a button that has just passed the focus here.
    if (!event.repeat) send((event.altKey && onSteer) || onSend);
  };

  return (
    <div className="flex flex-col gap-2">
      <ErrorText error={error} />
      {(attaching.list.length > 0 || attaching.isBusy || attaching.isDropping) && (
        <Deferred name="What is attached" code={extras}>
          {({ AttachmentTray }) => <AttachmentTray {...{ draft, attaching, recipient }} />}
        </Deferred>
      )}
      <div className="relative rounded-2xl border bg-raised shadow-xs transition-colors has-[textarea:focus]:border-accent/70 flat:flex flat:items-end">
        <textarea
          ref={input}
          aria-label="Message"
          placeholder={onStop ? "Queue a follow-up" : "Send a message"}
          rows={2}
          value={text}
          onChange={(event) => draft.write(event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={attaching.onPaste}
          className="field-sizing-content block max-h-[35cqh] w-full resize-none px-4 pt-3 pb-1 outline-none placeholder:text-muted flat:max-h-[50cqh] flat:self-center flat:py-2"
        />
        {suggest?.({ input, text, write: (next) => draft.write(next) })}
        <div className="flex items-center gap-1.5 pr-2 pb-2 pl-4 flat:max-w-3/5 flat:shrink-0 flat:p-1">
          <div className="min-w-0 flex-1 truncate text-muted text-xs">{children}</div>
          {attaching.isOffered && <AttachButton onPick={attaching.attach} />}
          {onSteer && canSend && (
            <Button title="Do not wait for the turn to end (Alt+Enter)" onClick={steerByButton}>
              Send now
            </Button>
          )}
          {onStop && <StopButton onStop={onStop} />}
          <IconButton icon={ArrowUp} label="Send" tone="primary" disabled={!canSend} onClick={() => send()} />
        </div>
      </div>
    </div>
  );
}

export function StopButton({ onStop }: { onStop(): void }): ReactNode {
  return <IconButton icon={Square} label="Stop" tone="plain" className="*:scale-75 *:fill-current" onClick={onStop} />;
}
