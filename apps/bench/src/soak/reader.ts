import type { Change, ServerFrame } from "@rejoin/protocol";
import { replay, type TestSocket } from "@rejoin/testing";
import { type Dice, Fault, type Run, withSocket } from "./run.ts";

/** Follows a conversation from its start. It never reads a snapshot, which would hide whatever a replay had got wrong. */
export class Reader {
  readonly conversationId: string;
  /** By message id. */
  readonly texts = new Map<string, string>();
  position = 0;
  readonly #run: Run;
  readonly #dice: Dice;
  #resumeGrant: string | undefined;

  constructor(run: Run, dice: Dice, conversationId: string) {
    this.conversationId = conversationId;
    this.#run = run;
    this.#dice = dice;
  }

  get hasSubscribed(): boolean {
    return this.#resumeGrant !== undefined;
  }

  start(): Promise<void> {
    return this.#run.persist(
      this.#dice,
      () => false,
      (gateway) => withSocket(gateway, (socket) => this.#follow(socket)),
    );
  }

  async #follow(socket: TestSocket): Promise<never> {
    const resumption = this.hasSubscribed && { resumeGrant: this.#resumeGrant, after: this.position };
    socket.send({ type: "subscribe", sub: "soak", conversationId: this.conversationId, ...resumption });
    for (;;) {
      const frame = await socket.frames.take();
      if (frame.type === "error" && frame.error.retryable) throw new Error(frame.error.message);
      try {
        this.#receive(frame);
      } catch (error) {
        throw new Fault(`A reader of ${this.conversationId}, at ${this.position}: ${(error as Error).message}`);
      }
      if (frame.type === "changes") {
        socket.send({ type: "ack", sub: "soak", seq: this.position, resumeGrant: this.#resumeGrant });
      }
    }
  }

  #receive(frame: ServerFrame): void {
    switch (frame.type) {
      case "subscribed":
        // All that it has seen was committed, and no kill may take that back.
        if (frame.cursor !== this.position || frame.disposition === "replaced") {
          throw new Error(`It was resumed as ${frame.disposition} (${frame.reason}), from ${frame.cursor}.`);
        }
        if (this.hasSubscribed) this.#run.counts.resumed++;
        this.#resumeGrant = frame.resumeGrant;
        break;
      case "acked":
        this.#resumeGrant = frame.resumeGrant;
        break;
      case "changes":
        if (frame.from !== this.position) throw new Error(`A frame began at ${frame.from}.`);
        replay(frame.changes as Change[], this.texts);
        this.position = frame.to;
        this.#run.counts.frames++;
        break;
      case "error":
      case "removed":
        throw new Error(`It was sent ${JSON.stringify(frame)}`);
    }
  }
}
