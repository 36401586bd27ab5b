import { breaking } from "./mutant.ts";

export const OUTBOX_MUTANTS = [
  ...breaking(
    "outbox: Edit",
    ["lost-reply-forgotten", "prompts", "delivery", "unansweredOf(stored) + 1", "unansweredOf(stored)"],
    ["stale-tab-sends", "prompts", "delivery", "if (!isCounted) return null;", ""],
    ["late-request-lands", "prompts", "retract", "if (sent) return sent.", "if (!sent) return null;\nreturn sent."],
  ),
  ...breaking("outbox: order", ["edit-loses-its-place", "prompts", "outbox", "(isLast(all) ? null : prompt)", "null"]),
];
