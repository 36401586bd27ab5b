import { type JsonObject, shortPath } from "@rejoin/protocol";
import type { ToolCall } from "../../read/conversation-builder.ts";
import { asObject, asText } from "../../read/fields.ts";
import type { ToolResult } from "../../read/tool-calls.ts";
import { planOf, replacementsOf, subjectOf, writeOf } from "../tools.ts";
import { partsOf, textOf } from "./records.ts";

/** A command that exits with an error is still a `success`, and says so among the last lines of its output. */
const FAILED_EXIT = /\nExit Code: [1-9]\d*(\n(Signal|Background PIDs|Process Group PGID): .*)*$/;
const WRAPPER = /^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s;

export function callOf(id: string, { name, args }: JsonObject): ToolCall {
  const input = asObject(args);
  const path = asText(input.file_path);
  return {
    id,
    name: asText(name) || "Tool",
    input: args,
    subject:
      subjectOf(input) ||
      shortPath(asText(input.absolute_path ?? input.dir_path)) ||
      asText(input.agent_name ?? input.name),
    diffs:
      name === "write_file" ? writeOf(path, input.content) : replacementsOf(path, input, "old_string", "new_string"),
    plan: name === "write_todos" ? planOf(input.todos, "description") : undefined,
  };
}

export function resultOf(call: JsonObject): ToolResult {
  const { id, name, status, result, resultDisplay, agentId } = call;
  const parts = partsOf(result);
  // Once it has been patched, a call's result also holds those of the calls that were made with it.
  const responses = parts.filter((part) => part.functionResponse).map((part) => asObject(part.functionResponse));
  const { response } = responses.find((one) => one.id === id) ?? responses[0] ?? {};
  const { output, error } = asObject(response);
  const said = error ?? output ?? response ?? (textOf(parts) || asText(resultDisplay));
  const text = typeof said === "string" ? said.replace(WRAPPER, "$1") : undefined;
  const hasFailedExit = name === "run_shell_command" && FAILED_EXIT.test(text?.slice(-1000) ?? "");
  return {
    output: text ?? said,
    failed: status === "error" || status === "cancelled" || Boolean(error) || hasFailedExit,
    subagent: asText(agentId) || undefined,
  };
}
