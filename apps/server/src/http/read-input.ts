import { type Hold, MEDIUM_BYTES } from "@rejoin/gateway";
import { type Clock, JsonObject, MAX_BODY_BYTES, parseJson, RejoinError, validate } from "@rejoin/protocol";
import type { Context } from "hono";
import pLimit, { type LimitFunction } from "p-limit";
import { readBody } from "./read-body.ts";

const UTF8 = new TextDecoder();

/** Reads a request's input: its path's parameters, with the query of a GET or the JSON body of anything else. */
export class InputReader {
  readonly #clock: Clock;
  readonly #largeBodyQueues = new Map<string, LimitFunction>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** For a route whose own limit is the only bound. */
  async read(http: Context, maxBytes: number): Promise<JsonObject> {
    return inputOf(http, await this.#bodyOf(http, maxBytes));
  }

  /**
   * For a user's request. Their large bodies are parsed and used one at a time, since a body then takes several times
   * its size, and since others are served in the gaps.
   */
  async use<Result>(
    http: Context,
    { userId, hold }: { userId: string; hold: Hold },
    work: (input: JsonObject) => Promise<Result>,
  ): Promise<Result> {
    let body = await this.#bodyOf(http, MAX_BODY_BYTES, hold);
    if (!body || body.length <= MEDIUM_BYTES) return work(inputOf(http, body));
    const queue = this.#largeBodyQueues.get(userId) ?? pLimit(1);
    this.#largeBodyQueues.set(userId, queue);
    return queue(() => {
      const input = inputOf(http, body);
      // Or this function would keep it for as long as the work takes.
      body = null;
      return work(input);
    });
  }

  #bodyOf({ req, env }: Context, maxBytes: number, hold?: Hold): Promise<Buffer> | null {
    if (req.method === "GET" || req.method === "HEAD") return null;
    const tooLarge = (): RejoinError =>
      new RejoinError("too_large", `The body is over the limit of ${maxBytes} bytes.`);
    return readBody(env.incoming, { maxBytes, tooLarge, clock: this.#clock, hold });
  }
}

function inputOf({ req }: Context, body: Buffer | null): JsonObject {
  const fields = body ? validate(JsonObject, parseJson(UTF8.decode(body) || "{}"), "body") : req.query();
  return { ...fields, ...req.param() };
}
