import { Message } from "@rejoin/protocol";
import { useRejoin } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { BodyStatus } from "../offline/body-status.tsx";
import { versionOf } from "../offline/copy-store.ts";
import { useBody } from "../offline/use-body.ts";

interface WholeProps {
  message: Message;
  conversationId: string;
  children(whole: Message): ReactNode;
}

/** Whole messages, by their brief rows. A row that scrolls back into view must have its height at once, or the page would jump. */
const fetched = new WeakMap<Message, Message>();

/** Shows a message with the large parts that its row came without. What it showed last stays until those have come. */
export function Whole({ message, conversationId, children }: WholeProps): ReactNode {
  const { api } = useRejoin();
  const isWanted = message.isBrief && !fetched.has(message);
  const body = useBody(isWanted ? [conversationId, versionOf(message), "whole"] : null, async (patience) => {
    const { messages } = await api.call("readMessages", { conversationId, around: message.id, limit: 1 }, patience);
    return new Blob([JSON.stringify(messages[0])]).arrayBuffer();
  });
  if (body.bytes) fetched.set(message, Message.parse(JSON.parse(new TextDecoder().decode(body.bytes))));
  const whole = message.isBrief ? fetched.get(message) : message;
  const [last, setLast] = useState(whole);
  if (whole && whole !== last) setLast(whole);
  return (
    <>
      {last && children(last)}
      {!whole && <BodyStatus {...body} />}
    </>
  );
}
