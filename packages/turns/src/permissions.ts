// A permission request is a message, which stays `streaming` for as long as it waits.
import { type Message, type MessageData, RejoinError, typedContent } from "@rejoin/protocol";
import type { Changeset } from "@rejoin/store";

export function permissionIn(message: Pick<Message, "kind" | "data">): MessageData<"permission"> | null {
  const content = message.kind === "permission" ? typedContent(message) : null;
  return content?.kind === "permission" ? content.data : null;
}

/** Decided under the conversation's lock, so of several answers exactly one is first. */
export function answerPermission(changeset: Changeset, id: string, optionId: string): void {
  const message = changeset.message(id);
  const request = message?.author === "driver" && permissionIn(message);
  if (!request) throw new RejoinError("not_found", `There is no permission request "${id}".`);
  if (!request.options.some((option) => option.id === optionId)) {
    throw new RejoinError("invalid_query", "optionId: is not one of the request's options");
  }
  if (request.chosenOptionId === optionId) return;
  if (request.state !== "waiting") {
    throw new RejoinError(
      "conflict",
      `That request has ${request.state === "expired" ? "" : "been "}${request.state}.`,
    );
  }
  const data = { ...request, state: "answered", chosenOptionId: optionId };
  changeset.putMessage({ id, status: "complete", data }, "driver");
}
