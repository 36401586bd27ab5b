import type { Snapshot } from "@rejoin/client";
import type { Message, MessageData } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";

/** In a long turn, the plan is on a page that has not been loaded. */
export function usePlan(snapshot: Snapshot | undefined): Message | undefined {
  const loaded = loadedPlan(snapshot);
  const isRunning = snapshot?.turns.rows.some(({ status }) => status === "running");
  const isDistant = !loaded && isRunning && (snapshot?.messages.hasOlder || snapshot?.messages.hasNewer);
  const distant = useRead("getPlan", isDistant ? { conversationId: snapshot.conversation.id } : null).data?.message;
  return loaded ?? (distant?.data ? distant : undefined);
}

/** The latest loaded plan, while its turn runs. A plan with unfinished steps stays current for one more turn. */
function loadedPlan(snapshot: Snapshot | undefined): Message | undefined {
  const plan = snapshot?.messages.rows.findLast(({ kind, data }) => kind === "plan" && data);
  if (!snapshot || !plan || snapshot.messages.hasNewer) return undefined;
  const turns = snapshot.turns.rows.filter(({ status, steers }) => status !== "queued" && !steers);
  const isRunning = turns.some(({ id, status }) => id === plan.turnId && status === "running");
  const isRecent = turns.length < 2 || turns.slice(-2).some(({ id }) => id === plan.turnId);
  const { entries } = plan.data as MessageData<"plan">;
  return isRunning || (isRecent && entries.some(({ state }) => state !== "completed")) ? plan : undefined;
}
