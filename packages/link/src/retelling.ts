// A conversation in words, for an agent that was not there. A host sends these, and a server shows them first.
import { attachmentsOf, describeChange, isPrompt, joinContinued, type Message, typedContent } from "@rejoin/protocol";
import { isAnswer } from "./turn-request.ts";

/** Some 40,000 tokens, which leaves any current model room to work. */
const MAX_RETOLD_LENGTH = 160_000;
const MAX_GOAL_LENGTH = 10_000;
export const MAX_LISTED_FILES = 200;

export interface Briefed {
  /** The first prompt, which a long history no longer reaches. */
  goal: string;
  history: Message[];
  /** As its checkpoints found them, so with a shell's edits. */
  changedPaths: string[];
  /** Where the agent can read all of it. */
  recordPath: string;
}

export function briefingOf({ goal, history, changedPaths, recordPath }: Briefed): string {
  const contents = history.map(typedContent);
  const plan = contents.findLast((content) => content?.kind === "plan")?.data.entries ?? [];
  const edited = history.flatMap((message, index) => {
    const content = contents[index];
    return content?.kind === "diff" && message.status === "complete" ? content.data.path : [];
  });
  // An agent names a file by its whole path, and a checkpoint from the folder.
  const isUnlisted = (path: string): boolean => !changedPaths.some((listed) => path.endsWith(`/${listed}`));
  const sections = {
    "first-request": goal.slice(0, MAX_GOAL_LENGTH),
    "earlier-conversation": retell(history, MAX_RETOLD_LENGTH),
    plan: plan.map(({ text, state }) => `- (${state}) ${text}`).join("\n"),
    "changed-files": [...new Set([...edited.filter(isUnlisted), ...changedPaths])].slice(-MAX_LISTED_FILES).join("\n"),
  };
  return [
    "You are taking over a conversation that you have no memory of. This is a record of it, without the tools' output.",
    ...Object.entries(sections).flatMap(([tag, text]) => (text ? `<${tag}>\n${text}\n</${tag}>` : [])),
    `The whole record, with the tools' output, is in ${recordPath}. Read it only if you need more.`,
  ].join("\n\n");
}

/** Of too long a story, the end is kept. */
export function retell(messages: Message[], maxLength: number): string {
  const text = joinContinued(messages)
    .flatMap(({ message }) => lineOf(message) || [])
    .join("\n\n");
  return text.length > maxLength ? `[The beginning is left out.]\n…${text.slice(-maxLength)}` : text;
}

/** With what each tool took and gave. */
export function inFull(message: Message): string {
  const content = typedContent(message);
  const details = content?.kind === "tool" ? [content.data.input, content.data.output, message.text] : [];
  const texts = details.filter(Boolean).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return [lineOf(message), ...texts].join("\n");
}

function lineOf(message: Message): string {
  const content = typedContent(message);
  if (content?.kind === "tool") return `[Tool call, ${content.data.state}: ${content.data.title ?? content.data.name}]`;
  if (content?.kind === "diff") return `[${describeChange(content.data, message.status)}]`;
  if (isPrompt(message)) {
    return [`User: ${message.text}`, ...attachmentsOf(message).map(({ name }) => `[Attached: ${name}]`)].join("\n");
  }
  return message.kind === "text" && isAnswer(message) ? `Assistant: ${message.text}` : "";
}
