import type { Conversation, Message, PushNotice, Turn } from "@rejoin/protocol";

/** A push holds 4 KB, and JSON can take six bytes for a character. A lock screen shows less still. */
const MAX_TITLE_LENGTH = 100;
const MAX_BODY_LENGTH = 300;

type Ending = Pick<Turn, "id" | "status" | "error">;

/** It leads to the turn's last answer among `messages`, or else to whatever of the turn came last. */
export function endingNotice(conversation: Conversation, turn: Ending, messages: Message[]): PushNotice {
  const ofTurn = messages.filter(({ turnId, kind }) => turnId === turn.id && kind !== "marker");
  const answer = ofTurn.findLast(({ role, kind }) => role === "assistant" && kind === "text");
  if (turn.status === "completed") return notice(conversation, answer?.text || "Finished.", answer ?? ofTurn.at(-1));
  const body = turn.status === "failed" ? `Failed. ${turn.error ?? ""}` : "Interrupted before it finished.";
  return notice(conversation, body, ofTurn.at(-1));
}

export function permissionNotice(conversation: Conversation, request: Message): PushNotice {
  return notice(conversation, `Needs your permission: ${request.data?.title ?? request.text}`, request);
}

function notice({ id, title }: Conversation, body: string, message: Message | undefined): PushNotice {
  return {
    title: oneLine(title, MAX_TITLE_LENGTH) || "Untitled",
    body: oneLine(body, MAX_BODY_LENGTH),
    path: `/c/${id}${message ? `#${message.id}` : ""}`,
    tag: id,
  };
}

function oneLine(text: string, maxLength: number): string {
  const line = text.trim().replace(/\s+/g, " ");
  // The cut must not leave half of an emoji.
  return line.length > maxLength ? `${line.slice(0, maxLength).replace(/\p{Surrogate}$/u, "")}…` : line;
}
