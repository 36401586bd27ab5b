import type { RouteReply, User } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { Hint, Item, Items, NameForm, Secret, Section } from "./parts.tsx";

export function PeopleSection({ session }: { session: RouteReply<"getSession"> }): ReactNode {
  const list = useRead("listUsers");
  const invite = useAction("inviteUser", ["listUsers"]);
  const inviteAgain = useAction("inviteUserAgain");
  const remove = useAction("removeUser", ["listUsers"]);
  const [invitation, setInvitation] = useState<RouteReply<"inviteUser"> | null>(null);
  const [removing, setRemoving] = useState<User | null>(null);
  const guests = list.data?.users.filter(({ id }) => id !== session.user.id) ?? [];
  return (
    <Section title="People">
      <Hint>They see what you share with them, and can start chats of their own with your model.</Hint>
      <Items>
        {guests.map((user) => (
          <Item key={user.id} name={user.name}>
            <IconButton icon={Trash2} label={`Remove ${user.name}`} onClick={() => setRemoving(user)} />
            <Button onClick={() => inviteAgain.mutate({ userId: user.id }, { onSuccess: setInvitation })}>
              New link
            </Button>
          </Item>
        ))}
      </Items>
      <NameForm
        label="Their name"
        verb="Invite"
        onSubmit={(name, done) =>
          invite.mutate(
            { name },
            {
              onSuccess(reply) {
                setInvitation(reply);
                done();
              },
            },
          )
        }
      />
      <ErrorText error={list.error ?? invite.error ?? inviteAgain.error} />
      {invitation && guests.some(({ id }) => id === invitation.user.id) && (
        <Secret name="Invitation link" text={invitation.url}>
          Send this to {invitation.user.name}. It works once, for {invitation.expiresIn / 86_400} days
          {session.canPair ? "." : ", and only where this address can be reached."}
        </Secret>
      )}
      {removing && (
        <Question
          title={`Remove ${removing.name}?`}
          verb="Remove"
          tone="danger"
          action={remove}
          onConfirm={() => remove.mutate({ userId: removing.id }, { onSuccess: () => setRemoving(null) })}
          onClose={() => setRemoving(null)}
        >
          <p className="text-muted">They are signed out everywhere, and nobody can open their own chats again.</p>
        </Question>
      )}
    </Section>
  );
}
