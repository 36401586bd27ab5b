import { MAX_OPS_PER_WRITE, type Op } from "@rejoin/protocol";

/** Far enough under the limit of a body that the JSON of one more op still fits. */
const MAX_WRITE_LENGTH = 1024 * 1024;

/** The ops that the server has not confirmed, with appends to one message joined. */
export class Backlog {
  /** Roughly, in UTF-16 units of JSON. */
  length = 0;
  readonly #waiting: { op: Op; length: number }[] = [];
  /** How many at the front have been sent, and so must not change. */
  #sent = 0;

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  add(op: Op): void {
    const last = this.#waiting.length > this.#sent ? this.#waiting.at(-1) : undefined;
    const isAppend = op.type === "message.append";
    if (isAppend && last?.op.type === op.type && last.op.id === op.id && last.length < MAX_WRITE_LENGTH) {
      last.op.text += op.text;
      last.length += op.text.length;
      this.length += op.text.length;
      return;
    }
    // A copy, so that a resend is the same whatever the caller does with its objects.
    const json = JSON.stringify(op);
    this.#waiting.push({ op: JSON.parse(json), length: json.length });
    this.length += json.length;
  }

  /** The next write's ops. They stay until `confirm`. */
  take(): Op[] {
    let length = 0;
    const ops: Op[] = [];
    for (const waiting of this.#waiting) {
      length += waiting.length;
      if (ops.length >= MAX_OPS_PER_WRITE || (ops.length > 0 && length > MAX_WRITE_LENGTH)) break;
      ops.push(waiting.op);
    }
    this.#sent = ops.length;
    return ops;
  }

  confirm(): void {
    for (const { length } of this.#waiting.splice(0, this.#sent)) this.length -= length;
    this.#sent = 0;
  }

  clear(): void {
    this.#sent = this.#waiting.length;
    this.confirm();
  }
}
