import type { JsonObject } from "@rejoin/protocol";
import { asObject, asText } from "../../read/fields.ts";

/** The paginated history mode records an item where the legacy one records an event, and a migration swaps them. */
const LEGACY_TYPES = new Map<unknown, string>([
  ["UserMessage", "user_message"],
  ["AgentMessage", "agent_message"],
  ["Reasoning", "agent_reasoning"],
  ["CommandExecution", "exec_command_end"],
  ["FileChange", "patch_apply_end"],
  ["McpToolCall", "mcp_tool_call_end"],
  ["WebSearch", "web_search_end"],
  ["Extension", "web_search_end"],
  ["ImageGeneration", "image_generation_end"],
  ["SubAgentActivity", "sub_agent_activity"],
  ["ContextCompaction", "context_compacted"],
  ["EnteredReviewMode", "entered_review_mode"],
  ["ExitedReviewMode", "exited_review_mode"],
]);

/** The payload of an `event_msg`, with the same `type` in either mode. */
export function eventOf(payload: JsonObject): JsonObject {
  if (payload.type !== "item_completed") return payload;
  const item = asObject(payload.item);
  return { ...item, type: LEGACY_TYPES.get(item.type) ?? asText(item.type) };
}

export const TURN_ENDS: unknown[] = ["task_complete", "turn_aborted"];
