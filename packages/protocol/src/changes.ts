import * as z from "zod";
import { Conversation, Id, Message, Natural, Turn } from "./records.ts";

/** What a reader gets. An append's `offset` is the length it extends, in UTF-16 units. */
export const Change = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message.put"), seq: Natural, message: Message }),
  z.object({
    type: z.literal("message.append"),
    seq: Natural,
    id: Id,
    ordinal: Natural,
    offset: Natural,
    text: z.string(),
  }),
  z.object({ type: z.literal("message.delete"), seq: Natural, id: Id, ordinal: Natural }),
  z.object({ type: z.literal("turn.put"), seq: Natural, turn: Turn }),
  z.object({ type: z.literal("conversation.put"), seq: Natural, conversation: Conversation }),
]);
export type Change = z.infer<typeof Change>;

const KNOWN_TYPES = new Set<string>(Change.options.map((option) => option.shape.type.value));
const Skippable = z.object({ type: z.string().refine((type) => !KNOWN_TYPES.has(type)), ignorable: z.literal(true) });

/** A frame's changes, less those that may be skipped; null if any other is malformed or unknown. */
export function readChanges(changes: unknown[]): Change[] | null {
  const known: Change[] = [];
  for (const change of changes) {
    const result = Change.safeParse(change);
    if (result.success) known.push(result.data);
    else if (!Skippable.safeParse(change).success) return null;
  }
  return known;
}
