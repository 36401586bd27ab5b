// Claude Code writes much besides prompts on its `user` lines, and marks it only by how the text begins.

const INJECTED_TAGS = ["system-reminder", "task-notification", "ide_opened_file", "ide_selection"];

export type UserText =
  | { type: "prompt" | "command"; text: string }
  | { type: "context"; label: string; text: string }
  | { type: "interruption" };

/** The preface to a local command's output, which is for the model alone. */
export const isCaveat = (text: string): boolean => /^(<local-command-caveat>|Caveat: The messages below)/.test(text);

export function classifyUserText(text: string): UserText[] {
  const start = text.trimStart();
  if (start.startsWith("[Request interrupted by user")) return [{ type: "interruption" }];
  if (isCaveat(start)) return [];
  if (/^<command-(name|message)>/.test(start)) {
    const name = inTag("command-name", start) || `/${inTag("command-message", start)}`;
    return [{ type: "command", text: `${name} ${inTag("command-args", start)}`.trim() }];
  }
  if (start.startsWith("<bash-input>")) return [{ type: "command", text: `! ${inTag("bash-input", start)}` }];
  const output = /^<(local-command|bash)-std(out|err)>/.exec(start)?.[1];
  if (output) {
    const streams = [inTag(`${output}-stdout`, start), inTag(`${output}-stderr`, start)];
    return [{ type: "context", label: "Command output", text: streams.filter(Boolean).join("\n") }];
  }
  return unwrap(text);
}

/** Parts a prompt from the injected text around it. The same tags in the middle of it are the person's own words. */
function unwrap(text: string): UserText[] {
  const context = (injected: string): UserText => ({ type: "context", label: "Injected context", text: injected });
  const before: UserText[] = [];
  const after: UserText[] = [];
  let rest = text;
  for (let length = leadingWrapper(rest); length > 0; length = leadingWrapper(rest)) {
    before.push(context(rest.slice(0, length).trim()));
    rest = rest.slice(length).trimStart();
  }
  for (let at = trailingWrapper(rest); at > 0; at = trailingWrapper(rest)) {
    after.push(context(rest.slice(at).trim()));
    rest = rest.slice(0, at).trimEnd();
  }
  return [...before, ...(rest.trim() ? [{ type: "prompt", text: rest } as const] : []), ...after.reverse()];
}

function leadingWrapper(text: string): number {
  const tag = INJECTED_TAGS.find((name) => text.trimStart().startsWith(`<${name}>`));
  const end = tag ? text.indexOf(`</${tag}>`) : -1;
  return end < 0 ? 0 : end + `</${tag}>`.length;
}

function trailingWrapper(text: string): number {
  const tag = INJECTED_TAGS.find((name) => text.trimEnd().endsWith(`</${name}>`));
  return tag ? text.lastIndexOf(`\n<${tag}>`) : -1;
}

function inTag(name: string, text: string): string {
  const start = text.indexOf(`<${name}>`);
  const end = text.lastIndexOf(`</${name}>`);
  return start < 0 ? "" : text.slice(start + name.length + 2, end < 0 ? undefined : end).trim();
}
