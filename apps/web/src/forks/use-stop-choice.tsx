import { type ReactNode, useState } from "react";
import { useRecentConversations } from "../shell/use-recent-conversations.ts";
import { Checkbox } from "../ui/checkbox.tsx";

/** A version that is left behind would otherwise go on working, often in the same folder as the new one. */
export function useStopChoice(conversationId: string): { stop: boolean; stopChoice: ReactNode } {
  const isRunning = useRecentConversations()?.some(({ id, running }) => id === conversationId && running) ?? false;
  const [stops, setStops] = useState(true);
  const stopChoice = isRunning && (
    <Checkbox checked={stops} onChange={setStops}>
      Stop the turn that is running in this version
    </Checkbox>
  );
  return { stop: isRunning && stops, stopChoice };
}
