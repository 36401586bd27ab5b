// How each agent's own provider streams an answer, as server-sent events.
import { randomUUID } from "node:crypto";

export type Send = (event: object) => void;

/** One answer: any amount of text, and then either a shell command or the end. */
export interface Dialect {
  say(text: string): void;
  finish(command?: string): void;
}

export function openAiResponses(send: Send): Dialect {
  const response = { id: `resp_${randomUUID()}` };
  const message = { type: "message", id: `msg_${randomUUID()}`, role: "assistant" };
  let said = "";
  send({ type: "response.created", response });
  return {
    say(delta) {
      if (!said) send({ type: "response.output_item.added", output_index: 0, item: { ...message, content: [] } });
      send({ type: "response.output_text.delta", item_id: message.id, output_index: 0, content_index: 0, delta });
      said += delta;
    },
    finish(cmd) {
      const done = (item: object): void => send({ type: "response.output_item.done", item });
      const input = JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "For a test." });
      if (said) done({ ...message, content: [{ type: "output_text", text: said }] });
      if (cmd) done({ type: "function_call", call_id: `call_${randomUUID()}`, name: "exec_command", arguments: input });
      const usage = { input_tokens: 11, output_tokens: 7, total_tokens: 18 };
      send({ type: "response.completed", response: { ...response, usage } });
    },
  };
}

export function gemini(send: Send): Dialect {
  const candidates = (part: object, more = {}): object[] => [{ content: { role: "model", parts: [part] }, ...more }];
  return {
    say: (text) => send({ candidates: candidates({ text }) }),
    finish(command) {
      const part = command ? { functionCall: { name: "run_shell_command", args: { command } } } : { text: "" };
      const usageMetadata = { promptTokenCount: 11, candidatesTokenCount: 7, totalTokenCount: 18 };
      send({ candidates: candidates(part, { finishReason: "STOP" }), usageMetadata });
    },
  };
}

export function anthropic(send: Send): Dialect {
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: "mock-model", content: [] };
  let hasText = false;
  send({ type: "message_start", message: { ...message, usage: { input_tokens: 11, output_tokens: 0 } } });
  return {
    say(text) {
      if (!hasText) send({ type: "content_block_start", index: 0, content_block: { type: "text", text: "" } });
      send({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } });
      hasText = true;
    },
    finish(command) {
      if (hasText) send({ type: "content_block_stop", index: 0 });
      if (command) {
        const index = Number(hasText);
        const call = { type: "tool_use", id: `toolu_${randomUUID()}`, name: "Bash", input: {} };
        const delta = { type: "input_json_delta", partial_json: JSON.stringify({ command }) };
        send({ type: "content_block_start", index, content_block: call });
        send({ type: "content_block_delta", index, delta });
        send({ type: "content_block_stop", index });
      }
      const delta = { stop_reason: command ? "tool_use" : "end_turn" };
      send({ type: "message_delta", delta, usage: { output_tokens: 7 } });
      send({ type: "message_stop" });
    },
  };
}
