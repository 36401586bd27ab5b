// A chat as an app hands it over, whether in a request or as history.
import { Id } from "@rejoin/protocol";
import type { UIMessage } from "ai";
import * as z from "zod";

const TITLE_LENGTH = 60;

/** Only what is relied on is checked, so that a part of any kind can be stored. */
export const Chat = z.object({
  id: Id,
  messages: z.array(
    z.looseObject({
      id: z.string(),
      role: z.enum(["system", "user", "assistant"]),
      parts: z.array(z.looseObject({ type: z.string() })),
    }),
  ),
});

/** The start of the first prompt. */
export function titleOf(messages: UIMessage[]): string {
  const words = messages.find(({ role }) => role === "user")?.parts.find((part) => part.type === "text")?.text ?? "";
  return [...words.trim().slice(0, 2 * TITLE_LENGTH)].slice(0, TITLE_LENGTH).join("");
}
