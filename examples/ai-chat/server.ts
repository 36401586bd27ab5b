import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { RejoinBackend, recordChat } from "@rejoin/ai-sdk";
import { convertToModelMessages, stepCountIs, streamText, tool } from "ai";
import { Hono } from "hono";
import * as z from "zod";
import { assertOwnChat, newChatId } from "./ownership.ts";

const { MODEL_URL = "http://localhost:11434/v1", MODEL = "llama3.2", PORT = "3000" } = process.env;
const model = createOpenAICompatible({ name: "model", baseURL: MODEL_URL })(MODEL);
const { REJOIN_URL = "http://127.0.0.1:4280", REJOIN_TOKEN } = process.env;
const rejoin = new RejoinBackend({ url: REJOIN_URL, token: REJOIN_TOKEN });

const assistant = {
  model,
  system: "You are the assistant of a small bakery.",
  stopWhen: stepCountIs(5),
  tools: {
    order: tool({
      description: "Orders loaves.",
      inputSchema: z.object({ loaves: z.number() }),
      needsApproval: true,
      execute: ({ loaves }) => `${loaves} ordered`,
    }),
  },
};

const app = new Hono();
app.post("/api/chats", (http) => http.text(newChatId(http)));
app.post("/api/chat", async (http) => {
  const body = await http.req.json();
  assertOwnChat(http, body.id);
  const messages = await convertToModelMessages(body.messages);
  return recordChat(rejoin, body, (abortSignal) => {
    return streamText({ ...assistant, messages, abortSignal }).toUIMessageStream();
  });
});
app.post("/api/chat/:id/token", async (http) => {
  assertOwnChat(http, http.req.param("id"));
  return http.json(await rejoin.createToken(http.req.param("id")));
});
app.use(serveStatic({ root: "public" }));

serve({ fetch: app.fetch, port: Number(PORT), hostname: "127.0.0.1" }, ({ port }) => {
  console.log(`Open http://127.0.0.1:${port}`);
});
