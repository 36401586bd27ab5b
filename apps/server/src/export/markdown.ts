import {
  attachmentsOf,
  type Conversation,
  describeAnswers,
  describeChange,
  isImageType,
  isPrompt,
  type Message,
  projectNameOf,
  typedContent,
} from "@rejoin/protocol";
import { structuredPatch } from "diff";
import { longestStreak } from "longest-streak";
import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";
import { labelOf } from "./attachments.ts";

/** Comparing two very different files takes quadratic time. */
const MAX_CHANGED_LINES = 3000;
/** Parsing a longer reply would hold the server up, so it is fenced instead. */
const MAX_PARSED_LENGTH = 100_000;

export function markdownHeading(conversation: Conversation, parent?: Conversation): string {
  const { title, source, agent, branch, createdAt } = conversation;
  const facts = {
    "Started by": parent && (parent.title || "Untitled"),
    Agent: source?.agent ?? agent,
    Project: projectNameOf(conversation),
    Branch: branch,
    Started: createdAt,
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `- ${name}: ${inline(value)}\n` : []));
  return `${parent ? "\n# Subagent: " : "# "}${inline(title) || "Untitled"}\n\n${lines.join("")}`;
}

/** Only a reply is Markdown. All else is fenced or escaped, so that it reads as it was written. */
export function markdownOf(message: Message, memberName?: string): string {
  const byline = memberName ? `\n_Written by ${inline(memberName)}:_\n` : "";
  const note = typeof message.data?.note === "string" ? `\n_${inline(message.data.note)}_\n` : "";
  return `${byline}${note}\n${blocksOf(message).filter(Boolean).join("\n\n")}\n`;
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
      const { path, oldText, newText, excerpt, firstLine = excerpt ? 0 : 1 } = content.data;
      const options = { context: 3, maxEditLength: MAX_CHANGED_LINES };
      const lines = structuredPatch(path, path, oldText ?? "", newText ?? "", "", "", options)
        ?.hunks.flatMap((hunk) => [firstLine ? `@@ line ${firstLine + hunk.newStart - 1}` : "@@", ...hunk.lines])
        .filter((line) => !line.startsWith("\\"));
      return [
        `**${describeChange(content.data, message.status, inline)}**`,
        lines ? fenced(lines.join("\n"), "diff") : fenced(newText),
      ];
    }
    case "plan":
      return [
        content.data.entries
          .map((step) => `- [${step.state === "completed" ? "x" : " "}] ${inline(step.text)}`)
          .join("\n"),
      ];
    case "permission":
      return [
        `**${content.data.fields ? "Question" : "Permission"}: ${inline(content.data.title)}** (${inline(content.data.chosenOptionId ?? content.data.state)})`,
        fenced([text, ...describeAnswers(content.data).map((pair) => pair.join(": "))].filter(Boolean).join("\n")),
      ];
    case "image":
      return [`![${inline(text) || "Image"}](data:${content.data.mediaType};base64,${content.data.base64})`];
  }
  if (isPrompt(message)) {
    const links = attachmentsOf(message).map(
      (one) => `${isImageType(one.mediaType) ? "!" : ""}[${inline(one.name)}][${labelOf(one)}]`,
    );
    return [`## Prompt ${message.promptIndex}`, fenced(text), ...links];
  }
  if (role === "assistant" && kind === "text")
    return [text.length > MAX_PARSED_LENGTH ? fenced(text) : contained(text)];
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

/** A reply's HTML and images stay text, as in the page, and a code block that it was cut off in is closed. */
function contained(reply: string): string {
  if (!/<|!\[|```|~~~/.test(reply)) return reply;
  const tree = fromMarkdown(`${reply}\n\nend`);
  const escapes: number[] = [];
  visit(tree, ({ type, position }) => {
    const [start = 0, end] = [position?.start.offset, position?.end.offset];
    if (type === "image" || type === "imageReference") escapes.push(start);
    if (type === "html")
      for (const { index } of reply.slice(start, end).matchAll(/<|!\[|```|~~~/g)) escapes.push(start + index);
  });
  const escaped = [0, ...escapes].map((from, index) => reply.slice(from, escapes[index])).join("\\");
  const last = tree.children.at(-1);
  const openFence = last?.type === "code" && /^ *(`{3,}|~{3,})/.exec(reply.slice(last.position?.start.offset))?.[1];
  return openFence ? `${escaped}\n${openFence}` : escaped;
}
