import { accessOf, type Conversation, MemberAccess } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import type { ReactNode } from "react";
import { Link } from "../lib/navigation.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText } from "../ui/notices.tsx";

export function ShareDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }): ReactNode {
  const users = useRead("listUsers");
  const others = users.data?.users.filter(({ id }) => id !== conversation.ownerId);
  const { api } = useRejoin();
  const choose = useAction(({ userId, choice }: { userId: string; choice: string }) => {
    const member = { conversationId: conversation.id, userId };
    const { data: access } = MemberAccess.safeParse(choice);
    return access ? api.call("share", { ...member, access }) : api.call("unshare", member);
  });
  return (
    <Dialog title="Share conversation" onClose={onClose}>
      {others?.map(({ id, name }) => (
        <label key={id} className="flex items-center gap-3">
          <span className="min-w-0 flex-1 truncate">{name}</span>
          <select
            className="field w-auto!"
            value={accessOf(conversation, id) ?? "none"}
            onChange={(event) => choose.mutate({ userId: id, choice: event.target.value })}
          >
            <option value="none">No access</option>
            <option value="read">Can read</option>
            <option value="write">Can write</option>
          </select>
        </label>
      ))}
      <p className="text-muted text-sm">
        {others?.length === 0 ? "Nobody else uses this server yet. " : "A change takes effect at once. "}
        Invite people in{" "}
        <Link href="/settings" className="text-accent underline">
          Settings
        </Link>
        .
      </p>
      <ErrorText error={users.error ?? choose.error} />
      <Button className="self-end" onClick={onClose}>
        Done
      </Button>
    </Dialog>
  );
}
