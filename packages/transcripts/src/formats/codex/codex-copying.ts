import { asObject, asText } from "../../read/fields.ts";
import type { Copying } from "../format.ts";

export const codexCopying: Copying = {
  turnBegunBy({ type, payload }) {
    const event = asObject(payload);
    return type === "event_msg" && event.type === "task_started" ? asText(event.turn_id) : null;
  },
  isAnswer: ({ type, payload }) => type === "response_item" && (asObject(payload).role ?? "assistant") === "assistant",

  pathOf({ sessionId, now }) {
    const time = now.toISOString().slice(0, 19).replaceAll(":", "-");
    return `${time.slice(0, 10).replaceAll("-", "/")}/rollout-${time}-${sessionId}.jsonl`;
  },

  adapt(record, { sessionId, workspace }) {
    if (record.type !== "session_meta") return record;
    const header = asObject(record.payload);
    const ids = { id: sessionId, ...("session_id" in header && { session_id: sessionId }) };
    return { ...record, payload: { ...header, ...ids, cwd: workspace } };
  },
};
