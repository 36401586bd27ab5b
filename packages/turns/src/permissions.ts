// A permission request is a message, which stays `streaming` for as long as it waits.
import { isDeepStrictEqual } from "node:util";
import type { Answer } from "@rejoin/link";
import {
  type FormField,
  type FormValues,
  type Message,
  type MessageData,
  RejoinError,
  typedContent,
  validate,
} from "@rejoin/protocol";
import type { Changeset } from "@rejoin/store";
import * as z from "zod";

export function permissionIn(message: Pick<Message, "kind" | "data">): MessageData<"permission"> | null {
  const content = message.kind === "permission" ? typedContent(message) : null;
  return content?.kind === "permission" ? content.data : null;
}

/** Decided under the conversation's lock, so of several answers exactly one is first. */
export function answerPermission(changeset: Changeset, id: string, { optionId, values = {} }: Answer): void {
  const message = changeset.message(id);
  const request = message?.author === "driver" && permissionIn(message);
  if (!request) throw new RejoinError("not_found", `There is no permission request "${id}".`);
  const option = request.options.find(({ id }) => id === optionId);
  if (!option) throw new RejoinError("invalid_query", "optionId: is not one of the request's options");
  const filledIn = request.fields && option.effect === "allow" ? checkForm(request.fields, values) : undefined;
  if (request.chosenOptionId === optionId && isDeepStrictEqual(request.values, filledIn)) return;
  if (request.state !== "waiting") {
    throw new RejoinError(
      "conflict",
      `That request has ${request.state === "expired" ? "" : "been "}${request.state}.`,
    );
  }
  const data = { ...request, state: "answered", chosenOptionId: optionId, ...(filledIn && { values: filledIn }) };
  changeset.putMessage({ id, status: "complete", data }, "driver");
}

function checkForm(fields: FormField[], values: FormValues): FormValues {
  const shape = fields.map((field) => [field.id, field.required ? schemaOf(field) : schemaOf(field).optional()]);
  return validate(z.strictObject(Object.fromEntries(shape)), values, "values") as FormValues;
}

function schemaOf({ type, choices, minimum = -Infinity, maximum = Infinity }: FormField): z.ZodType {
  const text = choices ? z.enum(choices.map(({ value }) => value)) : z.string();
  const number = z.number().min(minimum).max(maximum);
  return { text, list: z.array(text), number, integer: number.int(), boolean: z.boolean() }[type];
}
