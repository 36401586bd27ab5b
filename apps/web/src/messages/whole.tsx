import { Message } from "@rejoin/protocol";
import { useConnectionStatus, useRejoin } from "@rejoin/react";
import { type ReactNode, useMemo } from "react";
import { useBody } from "../offline/use-body.ts";
import { Button } from "../ui/button.tsx";

interface WholeProps {
  message: Message;
  conversationId: string;
  children(whole: Message): ReactNode;
}

/** Changes whenever its content does, even after a restore has given its `seq` to something else. */
export const versionOf = ({ id, seq, updatedAt }: Message): string => `${id} ${seq} ${updatedAt}`;

/** Shows a message with the large parts that its row came without. */
export function Whole(props: WholeProps): ReactNode {
  const { message, children } = props;
  return message.isBrief ? <Fetched {...props} /> : children(message);
}

function Fetched({ message, conversationId, children }: WholeProps): ReactNode {
  const { api } = useRejoin();
  const isOffline = useConnectionStatus() === "offline";
  const { bytes, error, retry } = useBody([conversationId, versionOf(message)], async (signal) => {
    const { messages } = await api.call("readMessages", { conversationId, around: message.id, limit: 1 }, { signal });
    return new Blob([JSON.stringify(messages[0])]).arrayBuffer();
  });
  const whole = useMemo(() => bytes && Message.parse(JSON.parse(new TextDecoder().decode(bytes))), [bytes]);
  if (whole) return children(whole);
  return (
    <p role="status" className="flex min-h-8 flex-wrap items-center gap-x-3 text-muted">
      {isOffline ? "This is not on this device. It will load once Rejoin is back." : (error?.message ?? "Loading…")}
      {error && !isOffline && <Button onClick={retry}>Try again</Button>}
    </p>
  );
}
