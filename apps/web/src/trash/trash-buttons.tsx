import type { Conversation } from "@rejoin/protocol";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "./delete-dialog.tsx";

interface TrashButtonsProps {
  conversation: Conversation;
  takeOut: { isPending: boolean; mutate(conversationId: string): void };
}

/** The two ways out of the trash. */
export function TrashButtons({ conversation, takeOut }: TrashButtonsProps): ReactNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button disabled={takeOut.isPending} onClick={() => takeOut.mutate(conversation.id)}>
        Restore
      </Button>
      <Button onClick={() => setAsking(true)}>Delete for good</Button>
      {isAsking && <DeleteDialog conversation={conversation} onClose={() => setAsking(false)} />}
    </>
  );
}
