import type { Conversation, Message } from "@rejoin/protocol";
import { History, Pencil, RefreshCw } from "lucide-react";
import { createContext, type ReactNode, use, useState } from "react";
import { extras } from "../shell/load-extras.ts";
import { IconButton } from "../ui/button.tsx";
import { Deferred } from "../ui/deferred.tsx";
import type { Way } from "./go-back-dialog.tsx";

const WAYS = [
  { way: "edit", icon: Pencil, label: "Edit this prompt" },
  { way: "regenerate", icon: RefreshCw, label: "Regenerate" },
  { way: "back", icon: History, label: "Go back to here" },
] as const;

/** Null for someone who may not make a version of the conversation. */
const Choose = createContext<((chosen: { way: Way; prompt: Message }) => void) | null>(null);

/** Holds the dialog, since a prompt's row is unmounted once it scrolls out of sight. */
export function GoingBack({
  conversation,
  children,
}: {
  conversation: Conversation | undefined;
  children: ReactNode;
}): ReactNode {
  const [chosen, choose] = useState<{ way: Way; prompt: Message } | null>(null);
  const close = (): void => choose(null);
  return (
    <Choose value={conversation ? choose : null}>
      {children}
      {chosen && conversation && (
        <Deferred name="Going back" code={extras} onClose={close}>
          {({ GoBackDialog }) => <GoBackDialog {...chosen} conversation={conversation} onClose={close} />}
        </Deferred>
      )}
    </Choose>
  );
}

export function PromptActions({ prompt }: { prompt: Message }): ReactNode {
  const choose = use(Choose);
  return (
    choose &&
    WAYS.map(({ way, ...look }) => (
      <IconButton key={way} {...look} aria-haspopup="dialog" onClick={() => choose({ way, prompt })} />
    ))
  );
}
