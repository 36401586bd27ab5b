import type { WireError, Write } from "@rejoin/protocol";
import { append, begin, finish, type TestServer } from "@rejoin/testing";
import { type Dice, Fault, type Run, withSocket } from "./run.ts";

const WRITES_PER_MESSAGE = 25;
const MAX_PIPELINED = 6;

export type Transport = "http" | "websocket";

/** Streams messages whose text is the numbers of its writes, so that one which is lost or repeated shows. */
export class Writer {
  readonly conversationId: string;
  /** The highest number that has been acknowledged. */
  acknowledged = 0;
  /** The highest that has been sent. */
  sent = 0;
  readonly #transport: Transport;
  readonly #run: Run;
  readonly #dice: Dice;
  #isStopping = false;

  constructor(run: Run, dice: Dice, conversationId: string, transport: Transport) {
    this.conversationId = conversationId;
    this.#transport = transport;
    this.#run = run;
    this.#dice = dice;
  }

  /** It has been told to stop, and no write of its own is in doubt. */
  get isDone(): boolean {
    return this.#isStopping && this.acknowledged === this.sent;
  }

  start(): Promise<void> {
    return this.#run.persist(
      this.#dice,
      () => this.isDone,
      (gateway) => (this.#transport === "http" ? this.#post(gateway) : this.#stream(gateway)),
    );
  }

  stop(): void {
    this.#isStopping = true;
  }

  /** What the store must hold, by message id. */
  expectedTexts(): Map<string, string> {
    const texts = new Map<string, string>();
    for (let n = 1; n <= this.acknowledged; n++) texts.set(this.#idOf(n), `${texts.get(this.#idOf(n)) ?? ""}${n},`);
    return texts;
  }

  async #post(gateway: TestServer): Promise<void> {
    const path = `/conversations/${this.conversationId}/writes`;
    const { body } = await gateway.request("POST", path, this.#prepare(this.acknowledged + 1));
    this.#settle(body.error);
  }

  /** After a failure, the writes behind it may or may not have been applied. All are sent again, on a new socket. */
  #stream(gateway: TestServer): Promise<void> {
    return withSocket(gateway, async (socket) => {
      while (!this.isDone && !this.#run.hasEnded) {
        const last = this.#isStopping ? this.sent : this.acknowledged + 1 + this.#dice(MAX_PIPELINED);
        for (let n = this.acknowledged + 1; n <= last; n++) {
          socket.send({ type: "write", id: `${n}`, conversationId: this.conversationId, ...this.#prepare(n) });
        }
        while (this.acknowledged < last) {
          const id = `${this.acknowledged + 1}`;
          const reply = await socket.frames.take(
            (frame) => (frame.type === "written" || frame.type === "error") && (frame.id ?? id) === id,
          );
          this.#settle(reply.type === "error" ? reply.error : undefined);
        }
      }
    });
  }

  #prepare(n: number): Write {
    if (n <= this.sent) this.#run.counts.resent++;
    this.sent = Math.max(this.sent, n);
    const id = this.#idOf(n);
    const ops = [append(id, `${n},`)];
    if (n % WRITES_PER_MESSAGE === 1) ops.unshift(begin(id));
    if (n % WRITES_PER_MESSAGE === 0) ops.push(finish(id));
    return { ops, producer: { id: this.#transport, n } };
  }

  /** Takes the answer to the first write that is not yet acknowledged. */
  #settle(error: WireError | undefined): void {
    if (error?.retryable) throw new Error(error.message);
    if (error) {
      const writer = `The ${this.#transport} writer of ${this.conversationId}`;
      throw new Fault(`${writer} had ${this.acknowledged} acknowledged, and then: ${error.message}`);
    }
    this.acknowledged++;
    this.#run.counts.acknowledged++;
  }

  #idOf(n: number): string {
    return `${this.#transport}-${Math.ceil(n / WRITES_PER_MESSAGE)}`;
  }
}
