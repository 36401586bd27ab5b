import { useConversationList } from "@rejoin/react";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { type UndoOffer, useUndoOffer, withdrawUndo } from "./undo-offer.ts";
import { TRASH, useTakeOutOfTrash } from "./use-trash.ts";

export function UndoNotice(): ReactNode {
  const offer = useUndoOffer();
  return offer && <Offered key={offer.conversationId} {...offer} />;
}

function Offered({ conversationId, otherIds, madeAt, wasOpen }: UndoOffer): ReactNode {
  const { data, dataUpdatedAt } = useConversationList(TRASH);
  // An older read may be from an earlier stay in the trash, and this Delete may have failed.
  const conversation = dataUpdatedAt >= madeAt && data?.find(({ id }) => id === conversationId);
  const takeOut = useTakeOutOfTrash(() => {
    withdrawUndo();
    if (wasOpen && location.pathname === "/") navigate(conversationPath(conversationId));
  }, otherIds);
  // The region is there before its words, so that a screen reader says them.
  return (
    <div role="status" aria-label="Deleted" className="shrink-0">
      {conversation && (
        <div className="flex items-center gap-2 border-b bg-panel py-1.5 pr-1.5 pl-4 text-sm md:pr-3 md:pl-5">
          <div className="min-w-0 flex-1">
            <p>Moved to the trash</p>
            <p className="truncate text-muted text-xs">{titleOf(conversation)}</p>
            <ErrorText error={takeOut.error} />
          </div>
          <Button tone="primary" disabled={takeOut.isPending} onClick={() => takeOut.mutate(conversationId)}>
            Undo
          </Button>
          <IconButton icon={X} label="Dismiss" onClick={withdrawUndo} />
        </div>
      )}
    </div>
  );
}
