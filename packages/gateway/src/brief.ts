import {
  actionOf,
  commandResultOf,
  type JsonObject,
  type Message,
  type MessageData,
  subjectFieldOf,
} from "@rejoin/protocol";

/** A shorter message costs less to send than to ask for. */
const MAX_WHOLE_LENGTH = 2000;
/** Their text is shown only once it is unfolded. */
const FOLDED_KINDS = ["tool", "reasoning", "context", "compaction"];
/** More than a row has room for. */
const MAX_SUBJECT_LENGTH = 200;
const LEFT_OUT = "…";

/** A message without what a folded row does not show. A streaming one stays whole, since appends must fit it. */
export function briefOf(message: Message): Message {
  const { kind, status, text, data } = message;
  if (status === "streaming" || !(FOLDED_KINDS.includes(kind) || kind === "diff" || kind === "image")) return message;
  if (text.length + JSON.stringify(data).length <= MAX_WHOLE_LENGTH) return message;
  const shownText = FOLDED_KINDS.includes(kind) ? text && LEFT_OUT : text;
  return { ...message, text: shownText, data: data && briefData(kind, data), isBrief: true };
}

/** It keeps the shape that its kind has. */
function briefData(kind: string, data: JsonObject): JsonObject {
  if (kind === "tool") return briefCall(data as MessageData<"tool">);
  if (kind === "diff") return { ...data, oldText: data.oldText && LEFT_OUT, newText: data.newText && LEFT_OUT };
  return kind === "image" ? { ...data, base64: "" } : data;
}

function briefCall(call: MessageData<"tool">): JsonObject {
  const [field, subject = ""] = subjectFieldOf(call.input) ?? [];
  const input = field && { [field]: subject.slice(0, MAX_SUBJECT_LENGTH) };
  const exitCode = actionOf(call) === "command" ? commandResultOf(call).exitCode : undefined;
  return { ...call, input, output: undefined, exitCode };
}
