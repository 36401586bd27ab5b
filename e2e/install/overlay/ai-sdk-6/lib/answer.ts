// The example's `lib/answer.ts`, in the words of AI SDK 6.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, stepCountIs, streamText, tool, type UIMessage, type UIMessageChunk } from "ai";
import * as z from "zod";

const model = createOpenAICompatible({ name: "model", baseURL: String(process.env.MODEL_URL) })("mock-model");

const order = tool({
  inputSchema: z.object({ loaves: z.number() }),
  needsApproval: true,
  execute: ({ loaves }) => `${loaves} ordered`,
});

export async function answer(messages: UIMessage[], abortSignal: AbortSignal): Promise<ReadableStream<UIMessageChunk>> {
  return streamText({
    model,
    system: "You are the assistant of a small bakery.",
    messages: await convertToModelMessages(messages),
    tools: { order },
    stopWhen: stepCountIs(5),
    abortSignal,
  }).toUIMessageStream();
}
