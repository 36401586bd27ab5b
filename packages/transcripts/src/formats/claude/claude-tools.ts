import type { JsonObject } from "@rejoin/protocol";
import type { ConversationBuilder, Diff } from "../../read/conversation-builder.ts";
import { asBlocks, asObject, asText } from "../../read/fields.ts";
import type { ReaderMemory } from "../../read/memory.ts";
import { planOf, replacementsOf, subjectOf, writeOf } from "../tools.ts";

const MAX_TASKS = 200;
const MAX_SUBJECT_LENGTH = 1000;

/** Claude Code's own tools, and those that its provider runs, whose results are part of the reply. */
export class ClaudeTools {
  readonly #out: ConversationBuilder;
  /** By id. `TaskCreate` and `TaskUpdate` each change one. */
  readonly #tasks: Map<string, { subject: string; status: string }>;

  constructor(conversation: ConversationBuilder, memory: ReaderMemory) {
    this.#out = conversation;
    this.#tasks = memory.keep("tasks", new Map());
  }

  call(block: JsonObject): void {
    const name = asText(block.name) || "Tool";
    const input = asObject(block.input);
    this.#out.call({
      id: asText(block.id),
      name,
      input: block.input,
      subject: subjectOf(input),
      diffs: diffsOf(name, input),
      plan: name === "TodoWrite" ? planOf(input.todos, "content") : undefined,
    });
  }

  /** `line` says more of the result, if that is its only one. */
  finish({ tool_use_id, content, is_error }: JsonObject, line: JsonObject = {}): void {
    const id = asText(tool_use_id);
    const details = asObject(line.toolUseResult);
    const call = this.#out.calls.awaited(id);
    // Claude Code answers for a call that was cut off, since the model must have a result. What it did is not known.
    const unfinished = line.toolDenialKind === "interrupted" || line.toolCallEnded === "stopped_during_run";
    const isRefused = is_error === true || details.success === false;
    const failed = !unfinished && (isRefused || asText(asObject(content).type).endsWith("_error"));
    const output = asBlocks(content).map(wordsOf).filter(Boolean).join("\n");
    const subagent = asText(details.agentId) ? `agent-${details.agentId}` : asText(details.runId);
    this.#out.finishCall(id, { output, failed, unfinished, subagent });
    if (failed || unfinished) return;
    const input = asObject(call?.input);
    if (call?.name === "TaskCreate") this.#createTask(asText(asObject(details.task).id) || numberIn(output), input);
    if (call?.name === "TaskUpdate") this.#updateTask(asText(input.taskId), input);
  }

  #createTask(id: string, input: JsonObject): void {
    const tasks = this.#tasks;
    // Claude Code too begins a new list once all of the last one is done.
    if ([...tasks.values()].every(({ status }) => status === "completed")) tasks.clear();
    if (tasks.size >= MAX_TASKS) tasks.delete(tasks.keys().next().value as string);
    tasks.set(id, { subject: "", status: "pending" });
    this.#updateTask(id, input);
  }

  #updateTask(id: string, { subject, status }: JsonObject): void {
    const task = this.#tasks.get(id);
    if (!task) return;
    task.subject = asText(subject).slice(0, MAX_SUBJECT_LENGTH) || task.subject;
    task.status = asText(status) || task.status;
    if (status === "deleted") this.#tasks.delete(id);
    this.#out.plan(planOf([...this.#tasks.values()], "subject"));
  }
}

/** A subagent's lines have a result's text, and not its details. */
const numberIn = (output: string): string => /#(\d+)/.exec(output)?.[1] ?? "";

/** An image is shown by itself. A kind of block that is not known is shown whole, but for what only a model can read. */
function wordsOf(block: JsonObject): string {
  if (block.type === "image") return "";
  if (block.type === "document") return "[A document. It is in the backup.]";
  const { text, tool_name, error_code, encrypted_content: _, ...rest } = block;
  const words = text ?? tool_name ?? error_code;
  return typeof words === "string" ? words : JSON.stringify(rest);
}

function diffsOf(name: string, input: JsonObject): Diff[] {
  const path = asText(input.file_path);
  if (name === "Write") return writeOf(path, input.content);
  return name === "Edit" || name === "MultiEdit" ? replacementsOf(path, input, "old_string", "new_string") : [];
}
