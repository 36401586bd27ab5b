import type { Credential, RouteReply } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import type { ReactNode } from "react";
import { formatTime } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Pairing } from "./pairing.tsx";
import { Hint, Item, Items, NameForm, Secret, Section } from "./parts.tsx";

interface SectionProps {
  session: RouteReply<"getSession">;
}

export function DevicesSection({ session }: SectionProps): ReactNode {
  return (
    <Section title="Devices">
      <Credentials kind="session" session={session} />
      <Pairing possible={session.canPair} />
    </Section>
  );
}

export function TokensSection({ session }: SectionProps): ReactNode {
  const create = useAction("createToken", ["listCredentials"]);
  return (
    <Section title="API tokens">
      <Hint>A token lets a program do all that you can.</Hint>
      <Credentials kind="token" session={session} />
      <NameForm
        label="What it is for"
        verb="Create"
        onSubmit={(label, done) => create.mutate({ label }, { onSuccess: done })}
      />
      <ErrorText error={create.error} />
      {create.data && (
        <Secret name="New token" text={create.data.token}>
          Copy it now. It will not be shown again.
        </Secret>
      )}
    </Section>
  );
}

function Credentials({ kind, session }: SectionProps & Pick<Credential, "kind">): ReactNode {
  const { connection } = useRejoin();
  const list = useRead("listCredentials");
  const revoke = useAction("revokeCredential", ["listCredentials"]);
  const signOut = useAction("signOut");
  const describe = ({ user, current, lastUsedAt }: Credential): string => {
    const use = lastUsedAt ? `Last used ${formatTime(lastUsedAt)}` : "Not used yet";
    if (current) return "This device";
    return user.id === session.user.id ? use : `${user.name} · ${use}`;
  };
  return (
    <>
      <Items>
        {list.data?.credentials
          .filter((credential) => credential.kind === kind)
          .map((credential) => (
            <Item key={credential.id} name={credential.label} detail={describe(credential)}>
              {credential.current ? (
                <Button onClick={() => signOut.mutate({}, { onSuccess: () => connection.stop("signed-out") })}>
                  Sign out
                </Button>
              ) : (
                <Button onClick={() => revoke.mutate({ credentialId: credential.id })}>Revoke</Button>
              )}
            </Item>
          ))}
      </Items>
      <ErrorText error={list.error ?? revoke.error ?? signOut.error} />
    </>
  );
}
