import { type JsonObject, type Role, shortPath } from "@rejoin/protocol";
import type { ConversationBuilder, ToolCall } from "../../read/conversation-builder.ts";
import { asBlocks, asObject, asText, parseObject, textsOf } from "../../read/fields.ts";
import { planOf, subjectOf } from "../tools.ts";
import { diffsOfChanges, diffsOfPatch } from "./patches.ts";
import type { Side, Twins } from "./twins.ts";

// A call that never ran to its end has no exit code and no event, but only Codex's own words in place of its output.
const ABORTED = /^(Wall time: .*\n)?aborted( by user)?( after [\d.]+s)?$/;
const NOT_RUN =
  /^(\w+ (verification )?failed|execution error|failed (in sandbox|to parse function arguments)|unsupported (custom tool )?call): |^(exec command|patch) rejected\b/;

/** Tool calls come from items. Events add whether they failed, and the calls that have no item, such as a script's. */
export class CodexTools {
  readonly #out: ConversationBuilder;
  readonly #twins: Twins;

  constructor(conversation: ConversationBuilder, twins: Twins) {
    this.#out = conversation;
    this.#twins = twins;
  }

  readItem(item: JsonObject): void {
    const id = asText(item.call_id);
    switch (item.type) {
      case "function_call":
        this.#call(id, asText(item.name), parseObject(asText(item.arguments)) ?? item.arguments);
        break;
      case "custom_tool_call":
        this.#call(id, asText(item.name), item.input);
        break;
      case "local_shell_call":
        this.#call(id, "shell", item.action);
        break;
      case "tool_search_call":
        this.#call(id, "tool_search", item.arguments);
        break;
      case "tool_search_output":
        this.#out.finishCall(id, { output: item.tools });
        break;
      case "function_call_output":
      case "custom_tool_call_output":
        this.#output(id, item.output);
        break;
      case "web_search_call":
        this.#webSearch("item", item);
        break;
      case "image_generation_call":
        if (asText(item.result)) this.#out.image("assistant", "image/png", asText(item.result));
    }
  }

  readEvent(event: JsonObject): void {
    const id = asText(event.call_id ?? event.event_id ?? event.id);
    const failed = event.success === false || event.status === "failed" || event.status === "declined";
    switch (event.type) {
      case "exec_command_end": {
        // A command that the person typed is shown from the message that follows.
        if (event.source === "user_shell") break;
        const call = { id, name: "exec", input: { command: event.command }, subject: subjectOf(event) };
        this.#ended(
          call,
          event.aggregated_output ?? event.stdout,
          failed || isFailure(event.exit_code),
          event.exit_code,
        );
        break;
      }
      case "patch_apply_end":
        this.#ended({ id, name: "apply_patch", diffs: diffsOfChanges(event.changes) }, event.stdout, failed);
        break;
      case "mcp_tool_call_end": {
        const { server, tool, arguments: input } = asObject(event.invocation ?? event);
        const { Ok, Err, ...bare } = asObject(event.result);
        const { content, isError } = asObject(Ok ?? bare);
        const call = { id, name: `${asText(server)}.${asText(tool)}`, input };
        this.#ended(call, Err ?? textsOf(content).join("\n"), failed || Boolean(Err) || isError === true);
        break;
      }
      case "web_search_end":
        if (event.action) this.#webSearch("event", event);
        break;
      case "collab_agent_spawn_end":
      case "sub_agent_activity": {
        const thread = asText(event.new_thread_id ?? event.agent_thread_id);
        if (thread) this.#out.annotateCall(id, thread);
        break;
      }
      default:
        if (failed) this.#out.calls.fail(id);
    }
  }

  showImages(role: Role, content: unknown): void {
    for (const { image_url } of asBlocks(content)) {
      const [prefix, mediaType = ""] = /^data:([^;,]*);base64,/.exec(asText(image_url)) ?? [];
      if (prefix) this.#out.image(role, mediaType, asText(image_url).slice(prefix.length));
    }
  }

  #call(id: string, name: string, input: unknown): void {
    const { input: patchField, command, cmd, plan } = asObject(input);
    const diffs = diffsOfPatch(name === "apply_patch" ? asText(patchField ?? input) : patchIn(command ?? cmd));
    const subject = diffs.map(({ path }) => shortPath(path)).join(", ") || subjectOf(input);
    const steps = name === "update_plan" ? planOf(plan, "step") : undefined;
    this.#out.call({ id, name: name || "Tool", input, subject, diffs, plan: steps });
  }

  #output(id: string, content: unknown): void {
    const text = textsOf(content).join("\n");
    const { output, metadata, agent_id } = parseObject(text) ?? {};
    const exitCode = asObject(metadata).exit_code ?? exitCodeIn(text);
    this.#out.finishCall(id, {
      output: metadata && typeof output === "string" ? output : text,
      failed: exitCode === undefined ? NOT_RUN.test(text) : isFailure(exitCode),
      exitCode: asObject(metadata).exit_code,
      unfinished: ABORTED.test(text),
      subagent: asText(agent_id),
    });
    this.showImages("tool", content);
  }

  #ended(call: ToolCall, output: unknown, failed: boolean, exitCode?: unknown): void {
    if (this.#out.hasSeenCall(call.id)) {
      if (failed) this.#out.calls.fail(call.id);
      return;
    }
    this.#out.call(call);
    this.#out.finishCall(call.id, { output, failed, exitCode });
  }

  /** Its item has no call id, so the twins are paired by what was searched for. */
  #webSearch(side: Side, { action, results, status }: JsonObject): void {
    const subject = subjectOf(action) || subjectOf({ query: asObject(action).queries });
    if (!this.#twins.isNew(side, "search", subject)) return;
    this.#out.call({ id: "", name: "web_search", input: action, subject });
    this.#out.finishCall("", { output: results, failed: status === "failed" });
  }
}

/** Codex applies a patch itself when the model sends one to the shell. */
function patchIn(command: unknown): string {
  const words = [command].flat().map(asText);
  const script = words.at(-1) ?? "";
  return words[0] === "apply_patch" || /^apply_patch\s/.test(script) ? script : "";
}

function isFailure(exitCode: unknown): boolean {
  return typeof exitCode === "number" && exitCode !== 0;
}

/** Only from the header, since the command's own output could say anything. */
function exitCodeIn(output: string): number | undefined {
  const [header = ""] = output.slice(0, 300).split("Output:");
  const code = /^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(header)?.[1];
  return code === undefined ? undefined : Number(code);
}
