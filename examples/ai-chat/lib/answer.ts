// The app's model, instructions and tools. Nothing here knows of Rejoin.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  convertToModelMessages,
  isStepCount,
  streamText,
  tool,
  toUIMessageStream,
  type UIMessage,
  type UIMessageChunk,
} from "ai";
import * as z from "zod";

const { MODEL_URL = "http://localhost:11434/v1", MODEL = "llama3.2", MODEL_KEY } = process.env;
const model = createOpenAICompatible({ name: "model", baseURL: MODEL_URL, apiKey: MODEL_KEY })(MODEL);

const order = tool({
  description: "Orders loaves.",
  inputSchema: z.object({ loaves: z.number() }),
  execute: ({ loaves }) => `${loaves} ordered`,
});

export async function answer(messages: UIMessage[], abortSignal: AbortSignal): Promise<ReadableStream<UIMessageChunk>> {
  const { stream } = streamText({
    model,
    instructions: "You are the assistant of a small bakery.",
    messages: await convertToModelMessages(messages),
    tools: { order },
    toolApproval: { order: "user-approval" },
    stopWhen: isStepCount(5),
    abortSignal,
  });
  return toUIMessageStream({ stream });
}
