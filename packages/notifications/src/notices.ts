import type { Conversation, Message, PushNotice, Turn } from "@rejoin/protocol";
import { plainWords } from "./plain-words.ts";

/** A push holds 4 KB, and JSON can take six bytes for a character. A lock screen shows less still. */
const MAX_TITLE_LENGTH = 100;
const MAX_BODY_LENGTH = 300;
/** Enough Markdown to fill a body, and too little for its parsing to hold the server up. */
const MAX_PARSED_LENGTH = 2000;

type Ending = Pick<Turn, "id" | "status" | "error">;

/** What a notice of a turn's end leads to: a completed turn's last answer, or else whatever of the turn came last. */
export function endOf(turn: Ending, messages: Message[]): Message | undefined {
  const ofTurn = messages.filter(({ turnId, kind }) => turnId === turn.id && kind !== "marker");
  return (turn.status === "completed" && ofTurn.findLast(isAnswer)) || ofTurn.at(-1);
}

const isAnswer = ({ role, kind }: Message): boolean => role === "assistant" && kind === "text";

export function endingNotice(conversation: Conversation, turn: Ending, end: Message | undefined): PushNotice {
  if (turn.status === "completed") {
    const answer = end && isAnswer(end) ? plainWords(end.text.slice(0, MAX_PARSED_LENGTH).toWellFormed()) : "";
    return notice(conversation, answer.trim() || "Finished.", end);
  }
  const body =
    turn.status === "failed" ? `Failed. ${turn.error ?? ""}` : (turn.error ?? "Interrupted before it finished.");
  return notice(conversation, body, end);
}

/** So that a member's words do not pass for the agent's. */
export function fromMember(name: string, told: PushNotice): PushNotice {
  return { ...told, body: oneLine(`${name}: ${told.body}`, MAX_BODY_LENGTH) };
}

export function readNotice(conversation: Conversation): PushNotice {
  return { ...notice(conversation, "Read on another device.", undefined), isRead: true };
}

export function permissionNotice(conversation: Conversation, request: Message): PushNotice {
  const need = request.data?.fields ? "Asks you" : "Needs your permission";
  return notice(conversation, `${need}: ${request.data?.title ?? request.text}`, request);
}

/** Each takes the place of the last, so it counts all that has not been seen. */
export function lossNotice(lost: Pick<Conversation, "title">[]): PushNotice {
  const others = lost.length - 1;
  const first = `“${oneLine(lost[0]?.title ?? "", MAX_TITLE_LENGTH) || "Untitled"}”`;
  const which = others > 0 ? `${first} and ${others.toLocaleString("en")} more` : first;
  const body = `Rejoin has kept ${which}, and can put ${others > 0 ? "them" : "it"} back.`;
  return { title: "History has left the disk", body, path: "/gone", tag: "lost history" };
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
