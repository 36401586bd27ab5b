// Claude Code writes much besides prompts on its `user` lines. Newer versions say in fields who wrote each line. Where
// those are missing, the only mark is the tag or the notice that the text begins with.
import type { JsonObject } from "@rejoin/protocol";
import { asObject, asText } from "../../read/fields.ts";

/** Put before or after a prompt, in the same line. */
const WRAPPER_TAGS = ["system-reminder", "ide_opened_file", "ide_selection"];
/** A delivery from a task, a hook or another agent. Whatever follows the tag is for the model too. */
const DELIVERY =
  /^<(task-notification|(teammate|agent|cross-session)-message|channel|tick|remote-review|user-prompt-submit-hook)[\s>]/;
const INTERRUPTION = /^\[(Request interrupted[ :]|This turn ended before it finished\.\])/;

export type Author = "person" | "program" | "unmarked";

export type UserText =
  | { type: "prompt" | "command" | "context"; text: string }
  | { type: "output"; text: string; exitCode: number }
  | { type: "interruption" };

/** Of a `user` line, or of the input that an attachment holds. */
export function authorOf({ origin, isMeta, promptSource, commandMode }: JsonObject): Author {
  const kind = asText(asObject(origin).kind);
  if (isMeta || commandMode === "task-notification") return "program";
  if (kind) return kind === "human" ? "person" : "program";
  if (promptSource === "system") return "program";
  return promptSource ? "person" : "unmarked";
}

export function classifyUserText(text: string, author: Author): UserText[] {
  const start = text.trimStart();
  // The preface to a local command's output, which says nothing of its own.
  if (author !== "person" && /^(<local-command-caveat>|Caveat: The messages below)/.test(start)) return [];
  if (author === "program") return [{ type: "context", text }];
  if (/^<command-(name|message)>/.test(start)) {
    const name = inTag("command-name", start) || `/${inTag("command-message", start)}`;
    return [{ type: "command", text: `${name} ${inTag("command-args", start)}`.trim() }];
  }
  if (start.startsWith("<bash-input>")) return [{ type: "command", text: `! ${inTag("bash-input", start)}` }];
  if (author === "person") return unwrap(text);

  if (INTERRUPTION.test(start)) return [{ type: "interruption" }];
  const output = /^<(local-command|bash)-std(out|err)>/.exec(start)?.[1];
  if (output) {
    const streams = [inTag(`${output}-stdout`, start), inTag(`${output}-stderr`, start)];
    const exitCode = Number(inTag("bash-exit-code", start)) || 0;
    return [{ type: "output", text: streams.filter(Boolean).join("\n"), exitCode }];
  }
  return unwrap(text).map((part) => (DELIVERY.test(part.text.trimStart()) ? { ...part, type: "context" } : part));
}

type Part = { type: "prompt" | "context"; text: string };

/** Parts a prompt from the injected text around it. The same tags in the middle of it are the person's own words. */
function unwrap(text: string): Part[] {
  const before: Part[] = [];
  const after: Part[] = [];
  let rest = text;
  for (let length = leadingWrapper(rest); length > 0; length = leadingWrapper(rest)) {
    before.push({ type: "context", text: rest.slice(0, length).trim() });
    rest = rest.slice(length).trimStart();
  }
  for (let at = trailingWrapper(rest); at > 0; at = trailingWrapper(rest)) {
    after.push({ type: "context", text: rest.slice(at).trim() });
    rest = rest.slice(0, at).trimEnd();
  }
  return [...before, ...(rest.trim() ? [{ type: "prompt", text: rest } as const] : []), ...after.reverse()];
}

function leadingWrapper(text: string): number {
  const tag = WRAPPER_TAGS.find((name) => text.trimStart().startsWith(`<${name}>`));
  const end = tag ? text.indexOf(`</${tag}>`) : -1;
  return end < 0 ? 0 : end + `</${tag}>`.length;
}

function trailingWrapper(text: string): number {
  const tag = WRAPPER_TAGS.find((name) => text.trimEnd().endsWith(`</${name}>`));
  return tag ? text.lastIndexOf(`\n<${tag}>`) : -1;
}

function inTag(name: string, text: string): string {
  const start = text.indexOf(`<${name}>`);
  const end = text.lastIndexOf(`</${name}>`);
  return start < 0 ? "" : text.slice(start + name.length + 2, end < 0 ? undefined : end).trim();
}
