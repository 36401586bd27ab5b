// Either side of a link can ask the other for something. Each has a table of what it answers.
import { Id, newId, RejoinError, validate, WireError } from "@rejoin/protocol";
import * as z from "zod";

export type CallTable = Record<string, { input: z.ZodType; reply: z.ZodType }>;
export type Arguments<Table extends CallTable, Name extends keyof Table> = z.input<Table[Name]["input"]>;
export type Input<Table extends CallTable, Name extends keyof Table> = z.output<Table[Name]["input"]>;
export type Reply<Table extends CallTable, Name extends keyof Table> = z.output<Table[Name]["reply"]>;
export type Handlers<Table extends CallTable> = {
  [Name in keyof Table]: (input: Input<Table, Name>) => Promise<Reply<Table, Name>>;
};

/** The reply of a call that only does something. */
export const Done = z.unknown();
/** Inputs that many calls have. */
export const Nothing = z.object({});
export const InConversation = z.object({ conversationId: Id });

export const CallFrame = z.object({ type: z.literal("call"), id: z.string(), name: z.string(), input: z.unknown() });
export type CallFrame = z.infer<typeof CallFrame>;

export const ReplyFrame = z.object({
  type: z.literal("reply"),
  id: z.string(),
  result: z.unknown().optional(),
  error: WireError.optional(),
});
export type ReplyFrame = z.infer<typeof ReplyFrame>;

/** The calls that one side has made on one link, and that have not been answered. */
export class PendingCalls<Table extends CallTable> {
  readonly #table: Table;
  readonly #send: (frame: CallFrame) => void;
  readonly #idPrefix: string;
  readonly #pending = new Map<string, { resolve(result: unknown): void; reject(error: Error): void }>();

  constructor(table: Table, send: (frame: CallFrame) => void, idPrefix = "") {
    this.#table = table;
    this.#send = send;
    this.#idPrefix = idPrefix;
  }

  async make<Name extends keyof Table & string>(
    name: Name,
    input: Arguments<Table, Name>,
  ): Promise<Reply<Table, Name>> {
    const id = this.#idPrefix + newId(12);
    const result = await new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      this.#send({ type: "call", id, name, input });
    });
    return validate((this.#table[name] as Table[Name]).reply, result, "reply") as Reply<Table, Name>;
  }

  settle({ id, result, error }: ReplyFrame): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) pending?.reject(RejoinError.fromWire(error));
    else pending?.resolve(result);
  }

  failAll(error: RejoinError): void {
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
  }
}

/** Never throws. */
export async function answerCall<Table extends CallTable>(
  { id, name, input }: CallFrame,
  table: Table,
  handlers: Handlers<Table>,
  onError: (error: unknown) => void,
): Promise<ReplyFrame> {
  try {
    const schema = Object.hasOwn(table, name) && table[name]?.input;
    if (!schema) throw new RejoinError("conflict", `The Rejoin that was asked is too old for "${name}". Upgrade it.`);
    const handle = handlers[name] as (input: unknown) => Promise<unknown>;
    return { type: "reply", id, result: await handle(validate(schema, input)) };
  } catch (error) {
    return { type: "reply", id, error: refusalOf(error, onError) };
  }
}

/** `onError` hears of a failure that was not foreseen, whose details stay out of the refusal. */
export function refusalOf(error: unknown, onError: (error: unknown) => void): WireError {
  if (!(error instanceof RejoinError)) onError(error);
  return RejoinError.from(error).toWire();
}
