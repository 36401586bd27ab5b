import { homedir } from "node:os";

/** Undefined if it is blank. A shell leaves a tilde alone after an equals sign. */
export function folderNamedBy(text: string): string | undefined {
  return text.trim() ? text.replace(/^~(?=$|[/\\])/, homedir) : undefined;
}
