import type { Conversation } from "@rejoin/protocol";
import type { ReactNode } from "react";
import { ErrorText, Note } from "../ui/notices.tsx";
import { daysLeft } from "./days-left.ts";
import { TrashButtons } from "./trash-buttons.tsx";
import { useTakeOutOfTrash } from "./use-trash.ts";

/** Stands where the composer would. */
export function TrashNote({ conversation }: { conversation: Conversation }): ReactNode {
  const takeOut = useTakeOutOfTrash();
  const { trashedAt } = conversation;
  return (
    <>
      <ErrorText error={takeOut.error} />
      <Note action={<TrashButtons conversation={conversation} takeOut={takeOut} />}>
        This conversation is in the trash. It will be deleted for good in {trashedAt && daysLeft(trashedAt)}.
      </Note>
    </>
  );
}
