// How each agent's own provider streams an answer, as server-sent events.
import { randomUUID } from "node:crypto";

export type Send = (event: object) => void;

/** A shell command, a file to create with the agent's own tool for that, or a call of any of its tools. */
export type Action = string | { path: string; line: string } | ToolCall;

interface ToolCall {
  name: string;
  args: object;
}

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
      const done = (item: object): void => send({ type: "response.output_item.done", item });
      if (said) done({ ...message, content: [{ type: "output_text", text: said }] });
      if (action) {
        const { name, args } = codexCall(action);
        done({ type: "function_call", call_id: `call_${randomUUID()}`, name, arguments: JSON.stringify(args) });
      }
      const usage = { input_tokens: 11, output_tokens: 7, total_tokens: 18 };
      send({ type: "response.completed", response: { ...response, usage } });
    },
  };
}

function codexCall(action: Action): ToolCall {
  if (typeof action === "object" && "name" in action) return action;
  const cmd = typeof action === "string" ? action : codexPatch(`*** Add File: ${action.path}\n+${action.line}`);
  return {
    name: "exec_command",
    args: { cmd, sandbox_permissions: "require_escalated", justification: "For a test." },
  };
}

/** A command that Codex does not run, but applies itself as an edit. */
export function codexPatch(changes: string): string {
  return `apply_patch <<'EOF'\n*** Begin Patch\n${changes}\n*** End Patch\nEOF`;
}

/** Gemini CLI and Claude Code differ only in what they call their tools. */
function toolCall(action: Action, shellTool: string, writeTool: string): ToolCall {
  if (typeof action === "string") return { name: shellTool, args: { command: action } };
  if ("name" in action) return action;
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
