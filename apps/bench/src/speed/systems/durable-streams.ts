import assert from "node:assert/strict";
import { get } from "node:http";
import { DurableStream, IdempotentProducer, stream } from "@durable-streams/client";
import { launchPeer } from "./peer-server.ts";
import type { System } from "./system.ts";

/** As in its guide's example of writing a model's tokens. */
const contentType = "text/plain";

const DATA_EVENT = "event: data\ndata:";

export const durableStreams: System = {
  async launch() {
    const server = await launchPeer("durable-streams.ts");
    return {
      ...server,
      create: async (id) => void (await DurableStream.create({ url: `${server.address.url}/${id}`, contentType })),
    };
  },

  async openWriter({ url }, lingerMs) {
    const producers = new Map<string, IdempotentProducer>();
    const producerFor = (conversationId: string): IdempotentProducer => {
      const handle = new DurableStream({ url: `${url}/${conversationId}`, contentType });
      const onError = (error: Error): void => process.nextTick(() => assert.fail(error));
      const producer = new IdempotentProducer(handle, "bench", { lingerMs, onError });
      producers.set(conversationId, producer);
      return producer;
    };
    return {
      write: (conversationId, { text }) => (producers.get(conversationId) ?? producerFor(conversationId)).append(text),
      flush: async () => void (await Promise.all([...producers.values()].map((producer) => producer.flush()))),
    };
  },

  lightReader({ url }, conversationId, { onText, onLive }) {
    get(`${url}/${conversationId}?offset=-1&live=sse`, { agent: false }, (response) => {
      assert.equal(response.statusCode, 200);
      onLive();
      let unfinished = "";
      response.on("close", () => assert.fail("The server closed a reader's stream."));
      response.setEncoding("utf8").on("data", (chunk: string) => {
        const events = (unfinished + chunk).split("\n\n");
        unfinished = events.pop() ?? "";
        for (const event of events) if (event.startsWith(DATA_EVENT)) onText(event.slice(DATA_EVENT.length));
      });
    });
  },

  async realClient({ url }, conversationId, { onText, onLive }) {
    let offset = "-1";
    // The client does not say when it has reconnected, but its requests do.
    const watchedFetch: typeof fetch = async (...request) => {
      const response = await fetch(...request);
      if (response.ok) onLive();
      return response;
    };
    // It retries a request with a backoff, but leaves a response that breaks midway to its caller.
    for (;;) {
      const response = await stream({ url: `${url}/${conversationId}`, offset, live: "sse", fetch: watchedFetch });
      response.subscribeText((chunk) => {
        offset = chunk.offset;
        onText(chunk.text);
      });
      await response.closed.catch(() => {});
    }
  },
};
