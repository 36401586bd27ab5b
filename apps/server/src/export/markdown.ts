import { type Conversation, isPrompt, type Message, projectNameOf, typedContent } from "@rejoin/protocol";
import { createPatch } from "diff";
import { longestStreak } from "longest-streak";

/** Comparing two very different files takes quadratic time. */
const MAX_CHANGED_LINES = 3000;

export function markdownHeading(conversation: Conversation): string {
  const { title, source, agent, branch, createdAt } = conversation;
  const facts = {
    Agent: source?.agent ?? agent,
    Project: projectNameOf(conversation),
    Branch: branch,
    Started: createdAt,
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `- ${name}: ${inline(value)}\n` : []));
  return `# ${inline(title) || "Untitled"}\n\n${lines.join("")}`;
}

/** Only a reply is Markdown. All else is fenced or escaped, so that it reads as it was written. */
export function markdownOf(message: Message): string {
  const note = typeof message.data?.note === "string" ? `\n_${inline(message.data.note)}_\n` : "";
  return `${note}\n${blocksOf(message).filter(Boolean).join("\n\n")}\n`;
}

function blocksOf(message: Message): string[] {
  const { role, kind, text, data } = message;
  const content = typedContent(message);
  switch (content?.kind) {
    case "tool": {
      const { name, title = name, state, input, output } = content.data;
      return [`**${inline(title)}** (${state})`, fenced(input), fenced(output), fenced(text)];
    }
    case "diff": {
      const { path, oldText, newText } = content.data;
      const patch = createPatch(path, oldText ?? "", newText ?? "", "", "", { maxEditLength: MAX_CHANGED_LINES });
      const hunks = patch?.replace(/^[\s\S]*?(?=^@@)|^\\ No newline.*\n/gm, "");
      return [`**Changed ${inline(path)}**`, hunks === undefined ? fenced(newText) : fenced(hunks, "diff")];
    }
    case "plan":
      return [
        content.data.entries
          .map((step) => `- [${step.state === "completed" ? "x" : " "}] ${inline(step.text)}`)
          .join("\n"),
      ];
    case "permission":
      return [
        `**Permission: ${inline(content.data.title)}** (${inline(content.data.chosenOptionId ?? content.data.state)})`,
      ];
    case "image":
      return [`![${inline(text) || "Image"}](data:${content.data.mediaType};base64,${content.data.base64})`];
  }
  if (isPrompt(message)) return [`## Prompt ${message.promptIndex}`, fenced(text)];
  if (role === "assistant" && kind === "text") return [closeFence(text)];
  const { label = kind === "text" ? role : kind, note: _, ...rest } = data ?? {};
  return [`**${inline(String(label))}**`, fenced(text), Object.keys(rest).length > 0 ? fenced(rest) : ""];
}

function fenced(value: unknown, language = typeof value === "string" ? "text" : "json"): string {
  if (value === undefined || value === null || value === "") return "";
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const fence = "`".repeat(Math.max(3, longestStreak(text, "`") + 1));
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

function inline(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>&~|#]/g, "\\$&");
}

/** A reply that was cut off inside a code block would turn all that follows into code. */
function closeFence(reply: string): string {
  let open = "";
  for (const [, fence = "", after] of reply.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (!open) open = after?.includes("`") ? "" : fence;
    else if (fence.startsWith(open) && !after?.trim()) open = "";
  }
  return open ? `${reply}\n${open}` : reply;
}
