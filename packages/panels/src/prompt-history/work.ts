import type { Message, Turn } from "@rejoin/plugin-sdk";

/** In milliseconds; null if nothing tells when the work ended. */
export type Work = number | "queued" | "working" | null;

/** How long the agent worked on a prompt: until its turn ended, or the next prompt came. */
export function workOn(prompt: Message, next: Message | undefined, turns: Map<string | null, Turn>): Work {
  const turn = turns.get(prompt.turnId);
  const start = reachedAgentAt(prompt, turns);
  if (start === null) return "queued";

  const nextCame = next && reachedAgentAt(next, turns);
  const ends = [turn?.completedAt && Date.parse(turn.completedAt), nextCame];
  // A prompt that was held can start after the one that follows it.
  const end = Math.min(...ends.filter((time): time is number => typeof time === "number" && time >= start));
  if (Number.isFinite(end)) return end - start;
  return turn?.status === "running" ? "working" : null;
}

/** A prompt that waited in the queue reached the agent only when its turn started. Null while it still waits. */
function reachedAgentAt(prompt: Message, turns: Map<string | null, Turn>): number | null {
  const turn = turns.get(prompt.turnId);
  if (turn?.promptId !== prompt.id) return Date.parse(prompt.createdAt);
  return turn.status === "queued" ? null : Date.parse(turn.startedAt);
}
