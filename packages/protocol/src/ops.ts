import * as z from "zod";
import { MAX_DATA_DEPTH, MAX_OPS_PER_WRITE, MAX_TURN_ERROR_LENGTH } from "./limits.ts";
import { Id, JsonObject, Message, Role, Turn, Usage } from "./records.ts";
import { nestsWithin, tooLarge } from "./validate.ts";

const GivenTime = z.iso.datetime({ offset: true }).refine((time) => {
  const year = new Date(time).getUTCFullYear();
  return year >= 1970 && year <= 9999;
}, "must be in the years 1970 to 9999");

export const MessagePatch = z
  .object({
    turnId: Id.nullable(),
    role: Role,
    kind: z.string().min(1).max(128),
    text: z.string(),
    data: JsonObject.refine(
      (data) => nestsWithin(data, MAX_DATA_DEPTH),
      tooLarge(`is nested more than ${MAX_DATA_DEPTH} deep`),
    ).nullable(),
    status: Message.shape.status,
    createdAt: GivenTime,
    updatedAt: GivenTime,
  })
  .partial()
  .extend({ id: Id });
export type MessagePatch = z.infer<typeof MessagePatch>;

export const TurnPatch = z
  .object({
    status: Turn.shape.status,
    startedAt: GivenTime,
    completedAt: GivenTime.nullable(),
    usage: Usage.nullable(),
    error: z.string().max(MAX_TURN_ERROR_LENGTH).nullable(),
  })
  .partial()
  .extend({ id: Id });
export type TurnPatch = z.infer<typeof TurnPatch>;

/** What a writer sends. Fields that a put leaves out keep their values. */
export const Op = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message.put"), message: MessagePatch }),
  z.object({ type: z.literal("message.append"), id: Id, text: z.string() }),
  z.object({ type: z.literal("message.delete"), id: Id }),
  z.object({ type: z.literal("turn.put"), turn: TurnPatch }),
]);
export type Op = z.infer<typeof Op>;

/** Numbering its writes from 1 lets a writer resend one whose reply was lost. */
export const Producer = z.object({ id: Id, n: z.int().positive() });
export type Producer = z.infer<typeof Producer>;

export const Write = z.object({
  // Counted before any op is looked at, so that a huge list is refused quickly.
  ops: z
    .custom<Op[]>(
      (ops) => !Array.isArray(ops) || ops.length <= MAX_OPS_PER_WRITE,
      tooLarge(`A write holds at most ${MAX_OPS_PER_WRITE} ops.`),
    )
    .pipe(z.array(Op)),
  producer: Producer.optional(),
  /** Needs a producer. The write is refused if that turn has ended. It takes or renews the lease, unless it only puts and appends to messages. */
  lease: z.object({ turnId: Id }).optional(),
});
export type Write = z.infer<typeof Write>;
