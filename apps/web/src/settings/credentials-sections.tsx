import type { Credential } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { useSession } from "../lib/session.ts";
import { formatTime } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { NameForm } from "./name-form.tsx";
import { Pairing } from "./pairing.tsx";
import { Removal } from "./removal.tsx";
import { Section } from "./section.tsx";
import { SignOutButton } from "./sign-out-button.tsx";
import { useRequestIds } from "./use-request-ids.ts";
import { WhileValid } from "./while-valid.tsx";

const ONCE_REVOKED: Record<Credential["kind"], string> = {
  session: "It is signed out at once, and needs a new link to get back in.",
  token: "Any program that uses it stops working at once. This cannot be undone.",
};

export function DevicesSection(): ReactNode {
  const session = useSession();
  const thisDevice = useRead("listCredentials").data?.credentials.find(({ current }) => current);
  return (
    <Section title="Devices">
      <Credentials kind="session">
        {/* It does not wait for the list, since signing out needs no network. */}
        <Item name={thisDevice?.label ?? "This browser"} detail="This device">
          <SignOutButton />
        </Item>
      </Credentials>
      {session && <Pairing possible={session.canPair} />}
    </Section>
  );
}

export function TokensSection(): ReactNode {
  const { api } = useRejoin();
  const withId = useRequestIds();
  const create = useAction(
    (label: string) => withId(label, (id) => api.call("createToken", { label, id })),
    ["listCredentials"],
  );
  return (
    <Section title="API tokens">
      <Hint>A token lets a program do all that you can.</Hint>
      <Credentials kind="token" />
      <NameForm
        label="What it is for"
        verb="Create"
        onSubmit={(label, done) => create.mutate(label, { onSuccess: done })}
      />
      <ErrorText error={create.error} />
      {create.data && (
        <WhileValid key={create.data.secretId} secret={create.data} fates={{ revoked: "That token has been revoked." }}>
          <Copyable name="New token" text={create.data.token}>
            Copy it now. It will not be shown again.
          </Copyable>
        </WhileValid>
      )}
    </Section>
  );
}

/** All of one kind, but for this device's own. */
function Credentials({ kind, children }: { kind: Credential["kind"]; children?: ReactNode }): ReactNode {
  const userId = useSession()?.user.id;
  const list = useRead("listCredentials");
  const [revoking, setRevoking] = useState<Credential | null>(null);
  const describe = ({ user, lastUsedAt }: Credential): string => {
    const use = lastUsedAt ? `Last used ${formatTime(lastUsedAt)}` : "Not used yet";
    return user.id === userId ? use : `${user.name} · ${use}`;
  };
  return (
    <>
      <Items>
        {children}
        {list.data?.credentials
          .filter((credential) => credential.kind === kind && !credential.current)
          .map((credential) => (
            <Item key={credential.id} name={credential.label} detail={describe(credential)}>
              <Button onClick={() => setRevoking(credential)}>Revoke</Button>
            </Item>
          ))}
      </Items>
      <ErrorText error={list.error} />
      {revoking && (
        <Removal
          title={`Revoke ${revoking.label}?`}
          verb="Revoke"
          route="revokeCredential"
          input={{ credentialId: revoking.id }}
          outdates="listCredentials"
          onClose={() => setRevoking(null)}
        >
          {describe(revoking)}. {ONCE_REVOKED[kind]}
        </Removal>
      )}
    </>
  );
}
