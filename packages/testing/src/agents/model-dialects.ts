// How each agent's own provider streams an answer, as server-sent events.
import { randomUUID } from "node:crypto";

export type Send = (event: object) => void;

/** A shell command, or a file to create with the agent's own tool for that. */
export type Action = string | { path: string; line: string };

/** One answer: any amount of text, and then either an action or the end. */
export interface Dialect {
  say(text: string): void;
  finish(action?: Action): void;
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
    finish(action) {
      const cmd = typeof action === "object" ? patchCommand(action.path, action.line) : action;
      const done = (item: object): void => send({ type: "response.output_item.done", item });
      const input = JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "For a test." });
      if (said) done({ ...message, content: [{ type: "output_text", text: said }] });
      if (cmd) done({ type: "function_call", call_id: `call_${randomUUID()}`, name: "exec_command", arguments: input });
      const usage = { input_tokens: 11, output_tokens: 7, total_tokens: 18 };
      send({ type: "response.completed", response: { ...response, usage } });
    },
  };
}

/** Codex applies it itself, as an edit. */
function patchCommand(path: string, line: string): string {
  return `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch\nEOF`;
}

/** Gemini CLI and Claude Code differ only in what they call their tools. */
function toolCall(action: Action, shellTool: string, writeTool: string): { name: string; args: object } {
  if (typeof action === "string") return { name: shellTool, args: { command: action } };
  return { name: writeTool, args: { file_path: action.path, content: `${action.line}\n` } };
}

export function gemini(send: Send): Dialect {
  const candidates = (part: object, more = {}): object[] => [{ content: { role: "model", parts: [part] }, ...more }];
  return {
    say: (text) => send({ candidates: candidates({ text }) }),
    finish(action) {
      const part = action ? { functionCall: toolCall(action, "run_shell_command", "write_file") } : { text: "" };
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
    finish(action) {
      if (hasText) send({ type: "content_block_stop", index: 0 });
      if (action) {
        const { name, args } = toolCall(action, "Bash", "Write");
        const index = Number(hasText);
        const call = { type: "tool_use", id: `toolu_${randomUUID()}`, name, input: {} };
        const delta = { type: "input_json_delta", partial_json: JSON.stringify(args) };
        send({ type: "content_block_start", index, content_block: call });
        send({ type: "content_block_delta", index, delta });
        send({ type: "content_block_stop", index });
      }
      const delta = { stop_reason: action ? "tool_use" : "end_turn" };
      send({ type: "message_delta", delta, usage: { output_tokens: 7 } });
      send({ type: "message_stop" });
    },
  };
}
