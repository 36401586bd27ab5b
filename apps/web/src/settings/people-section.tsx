import type { RouteReply, User } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import { HardDrive, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { NameForm } from "./name-form.tsx";
import { Removal } from "./removal.tsx";
import { Section } from "./section.tsx";
import { describeQuota, LimitDialog } from "./storage.tsx";
import { useRequestIds } from "./use-request-ids.ts";
import { WhileValid } from "./while-valid.tsx";

export function PeopleSection({ session }: { session: RouteReply<"getSession"> }): ReactNode {
  const list = useRead("listUsers");
  const { api } = useRejoin();
  // Kept apart from the action, so that a link is not lost when asking for the next one fails.
  const [invitation, setInvitation] = useState<RouteReply<"inviteUser"> | null>(null);
  const withId = useRequestIds();
  const inviteNew = (name: string) => withId(name, (id) => api.call("inviteUser", { name, id }));
  const invite = useAction(
    async (guest: { name: string } | { userId: string }) =>
      setInvitation(await ("name" in guest ? inviteNew(guest.name) : api.call("inviteUserAgain", guest))),
    ["listUsers"],
  );
  const [removing, setRemoving] = useState<User | null>(null);
  const quotas = useRead("listQuotas");
  const quotaOf = (user: User | null) => quotas.data?.quotas.find(({ userId }) => userId === user?.id);
  const [limiting, setLimiting] = useState<User | null>(null);
  const limited = quotaOf(limiting);
  const guests = list.data?.users.filter(({ id }) => id !== session.user.id) ?? [];
  return (
    <Section title="People">
      <Hint>They see what you share with them, and can start chats of their own with your model.</Hint>
      <Items>
        {guests.map((user) => {
          const quota = quotaOf(user);
          return (
            <Item key={user.id} name={user.name} detail={quota && describeQuota(quota)}>
              <IconButton icon={HardDrive} label={`Storage for ${user.name}`} onClick={() => setLimiting(user)} />
              <IconButton icon={Trash2} label={`Remove ${user.name}`} onClick={() => setRemoving(user)} />
              <Button onClick={() => invite.mutate({ userId: user.id })}>New link</Button>
            </Item>
          );
        })}
      </Items>
      <NameForm
        label="Their name"
        verb="Invite"
        onSubmit={(name, done) => invite.mutate({ name }, { onSuccess: done })}
      />
      <ErrorText error={list.error ?? quotas.error ?? invite.error} />
      {invitation && <Invitation key={invitation.secretId} link={invitation} isPublic={session.canPair} />}
      {limiting && limited && <LimitDialog user={limiting} quota={limited} onClose={() => setLimiting(null)} />}
      {removing && (
        <Removal
          title={`Remove ${removing.name}?`}
          verb="Remove"
          route="removeUser"
          input={{ userId: removing.id }}
          outdates="listUsers"
          onClose={() => setRemoving(null)}
        >
          They are signed out everywhere, and nobody can open their own chats again.
        </Removal>
      )}
    </Section>
  );
}

function Invitation({ link, isPublic }: { link: RouteReply<"inviteUser">; isPublic: boolean }): ReactNode {
  const { name } = link.user;
  const fates = {
    used: `${name} has used the link.`,
    expired: `The link for ${name} has expired.`,
    revoked: `The link for ${name} has been cancelled.`,
  };
  return (
    <WhileValid secret={link} fates={fates}>
      <Copyable name="Invitation link" text={link.url}>
        Send this to {name}. It works once, for {link.expiresIn / 86_400} days
        {isPublic ? "." : ", and only where this address can be reached."}
      </Copyable>
    </WhileValid>
  );
}
