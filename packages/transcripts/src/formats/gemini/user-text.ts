// Gemini CLI records all that the model is sent as the user's. These are the openings by which it marks its own words.
const INJECTIONS: [opening: RegExp, label: string][] = [
  [/^<session_context>|^This is the Gemini CLI\. We are setting up the context/, "Session context"],
  [/^<hook_context>/, "Hook output"],
  [/^Here is (a summary of changes in )?the user's editor context/, "Editor context"],
  [/^\[Function Response: /, "Tool output"],
  [/^System: (Please continue\.|Potential loop detected\.)/, "Injected context"],
  [/^You have [^.]+\. You have one final chance to complete the task/, "Injected context"],
  [/^(User has manually exited Plan Mode|Plan approved)\. Switching to /, "Injected context"],
];
const ADDITION = /\n?--- Content from referenced files ---|<hook_context>|\n\[System: You previously /;
const SHELL =
  /^I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```$/s;

/** A label for text that nobody typed. */
export function injectionOf(text: string): string | undefined {
  const start = text.trimStart();
  return INJECTIONS.find(([opening]) => opening.test(start))?.[1];
}

/** A prompt without the files and the hooks' output that were added to it. */
export function typedPartOf(text: string): string {
  return text.slice(0, ADDITION.exec(text)?.index);
}

export function shellCommandIn(text: string): { command: string; output: string } | null {
  const [, command, output = ""] = SHELL.exec(text) ?? [];
  return command === undefined ? null : { command, output };
}
