import { asBlocks, asObject, asText } from "../../read/fields.ts";
import type { Copying } from "../format.ts";

/** These would lead the agent back to the folder that the session has left. */
const MOVES: unknown[] = ["relocated", "worktree-state"];

export const projectFolderOf = (workspace: string): string => workspace.replace(/[^A-Za-z0-9]/g, "-").slice(0, 200);

export const claudeCopying: Copying = {
  turnBegunBy({ type, message, uuid }) {
    const isResult = asBlocks(asObject(message).content).some((block) => block.type === "tool_result");
    return type === "user" && !isResult ? asText(uuid) : null;
  },
  isAnswer: ({ type }) => type === "assistant",
  pathOf: ({ workspace, sessionId }) => `${projectFolderOf(workspace)}/${sessionId}.jsonl`,

  // A background session's mark would have the copy taken for one that continues its source.
  adapt({ sessionKind: _kind, ...line }, { sessionId, workspace, isMoved }) {
    if (line.type === "continued-in" || (isMoved && MOVES.includes(line.type))) return null;
    return { ...line, ...("sessionId" in line && { sessionId }), ...(isMoved && "cwd" in line && { cwd: workspace }) };
  },
};
