// What a tool call did, whichever agent made it, and whether Rejoin drove that agent or read its transcript.
import { type MessageData, shortPath } from "./message-data.ts";
import { JsonObject } from "./records.ts";

type Call = MessageData<"tool">;

/** The agents' own names for their tools, and the kinds that ACP gives to those that have no name. */
export const TOOL_NAMES = {
  command: "bash powershell shell shell_command exec exec_command execute run_shell_command",
  read: "read read_file read_many_files view_image",
  edit: "edit multiedit write notebookedit apply_patch patch replace write_file delete move",
  search: "search grep glob find ls list list_directory grep_search search_file_content",
  web: "fetch webfetch web_fetch websearch web_search google_web_search",
  subagent: "task agent spawn_agent invoke_agent",
  plan: "todowrite write_todos update_plan taskcreate taskupdate",
};
export type ToolAction = keyof typeof TOOL_NAMES | "other";

const ACTIONS = new Map(
  Object.entries(TOOL_NAMES).flatMap(([action, names]) => names.split(" ").map((name) => [name, action as ToolAction])),
);
export const actionOf = ({ name }: Pick<Call, "name">): ToolAction => ACTIONS.get(name.toLowerCase()) ?? "other";

const PATH_FIELDS = ["file_path", "filePath", "absolute_path", "path"];
const SUBJECT_FIELDS = ["command", "cmd", "pattern", "query", "url", ...PATH_FIELDS, "description"];

/** The field of a call's input that says what it was about. A command is given without the shell that ran it. */
export function subjectFieldOf(input: unknown): [field: string, text: string] | null {
  const fields = JsonObject.safeParse(input).data ?? {};
  const field = SUBJECT_FIELDS.find((name) => fields[name]);
  if (!field) return null;
  const words = [fields[field]].flat().filter((word) => typeof word === "string");
  if (words.length === 1 || (words.length === 3 && /^-l?c$/.test(words[1] ?? ""))) return [field, words.at(-1) ?? ""];
  return [field, words.map((word) => (/^[\w./=:@-]+$/.test(word) ? word : JSON.stringify(word))).join(" ")];
}

/** As it is done, and once it has been. */
const VERBS: Partial<Record<ToolAction, [string, string]>> = {
  read: ["Reading", "Read"],
  edit: ["Editing", "Edited"],
  search: ["Searching for", "Searched for"],
  web: ["Looking up", "Looked up"],
};

/** Some agents begin every command with this, which would fill a phone's line. */
const INTO_A_FOLDER = /^cd [\w./~-]+ && /;

const MCP_NAME = /^mcp__([\w-]+?)__([\w-]+)/;

/** One line, such as "Read src/app.ts". A command stands for itself. */
export function describeCall(call: Call): string {
  const { name, title, state, input } = call;
  const action = actionOf(call);
  const [field = "", text] = subjectFieldOf(input) ?? [];
  if (action === "plan") return "Updated the plan";
  if (!text || action === "other")
    return (title ?? name).replace(MCP_NAME, (_, server, tool) => `${server}: ${tool.replaceAll("_", " ")}`);
  const isPath = PATH_FIELDS.includes(field);
  const verbs = action === "search" && isPath ? ["Listing", "Listed"] : VERBS[action];
  const subject = isPath
    ? shortPath(text)
    : text
        .trim()
        .replace(INTO_A_FOLDER, "")
        .replace(/\s*\n.*/s, " …");
  return [verbs?.[Number(state === "completed")], subject].filter(Boolean).join(" ");
}

/** What agents put around a command's own output. Each takes the exit code, if it has one. */
const WRAPPINGS = [
  /^(?:(?:Chunk ID|Wall time|Process running)\b.*\n)*(?:(?:Exit code:|Process exited with code) (-?\d+)\n)?(?:(?:Wall time|Original token count|Total output lines):.*\n)*(?<!^)Output:\n?/,
  /^Exit code (\d+)(?:\n|$)/,
  /(?:^|\n)(?:Command exited with code|Exit Code:) (\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*$/,
  /\nProcess Group PGID: \d+$/,
];

export function commandResultOf({ output, exitCode, state }: Call): { output: string; exitCode: number | undefined } {
  const text = typeof output === "string" ? output.replace(/^```\w*\n(.*)\n```$/s, "$1") : "";
  const wrapping = WRAPPINGS.find((pattern) => pattern.test(text));
  const said = wrapping?.exec(text)?.[1];
  // A command that worked may have printed such words itself.
  if (!wrapping || (Number(said) && state !== "failed")) return { output: text, exitCode };
  return { output: text.replace(wrapping, ""), exitCode: exitCode ?? (said ? Number(said) : undefined) };
}
