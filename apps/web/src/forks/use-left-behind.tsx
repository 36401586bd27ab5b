import { useConversationList } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { useRecentConversations } from "../shell/use-recent-conversations.ts";
import { Checkbox } from "../ui/checkbox.tsx";

/** What becomes of the old version's work. It would otherwise go on, often in the same folder as the new one's. */
export function useLeftBehind(conversationId: string): { stop: boolean; leftBehind: ReactNode } {
  // The recent list is at hand at once, but lacks archived chats and older versions.
  const recent = useRecentConversations()?.find(({ id }) => id === conversationId);
  const { running = false, queued, held } = useConversationList({ ids: conversationId }).data?.[0] ?? recent ?? {};
  const [stops, setStops] = useState(true);
  const leftBehind = (
    <>
      {running && (
        <Checkbox checked={stops} onChange={setStops}>
          Stop the turn that is running in this version
        </Checkbox>
      )}
      {(queued || held) && (
        <p className="text-sm text-warn">
          Queued prompts stay in this version. If it is waiting to continue at a reset, that is cancelled.
        </p>
      )}
    </>
  );
  return { stop: running && stops, leftBehind };
}
