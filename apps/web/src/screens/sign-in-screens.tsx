import { Api, indexedDbStorage } from "@rejoin/client";
import { RejoinError } from "@rejoin/protocol";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Command, EmptyState, ErrorText, Logo } from "../ui/notices.tsx";

const LAST_USER_KEY = "rejoin.user";

/** A link that has been used still leads in, for a browser that is signed in already. */
async function redeem(code: string): Promise<void> {
  const api = new Api({ url: location.origin });
  const refusal = await api.call("signIn", { code }).then(() => null, RejoinError.from);
  const { user } = await api.call("getSession", {}).catch((error) => Promise.reject(refusal ?? error));

  // What the last person typed on this browser is not the next one's to read, or to send.
  if ((localStorage.getItem(LAST_USER_KEY) ?? user.id) !== user.id) {
    localStorage.clear();
    const outbox = indexedDbStorage();
    for (const { id } of await outbox.load()) await outbox.remove(id);
  }
  localStorage.setItem(LAST_USER_KEY, user.id);
}

export function SignInScreen(): ReactNode {
  const [error, setError] = useState<RejoinError | null>(null);
  useEffect(() => {
    const signIn = (): void => {
      redeem(location.hash.slice(1)).then(
        // Replacing the entry takes the code out of the address bar, and out of reach of the Back button.
        () => history.replaceState(null, "", "/"),
        (thrown) => setError(RejoinError.from(thrown)),
      );
    };
    signIn();
    // A fresh link pasted over this one differs only in its fragment, so the page does not load again.
    window.addEventListener("hashchange", signIn);
    return () => window.removeEventListener("hashchange", signIn);
  }, []);
  return error && <SignedOutScreen error={error} />;
}

export function SignedOutScreen({ error = null }: { error?: RejoinError | null }): ReactNode {
  return (
    <main className="flex h-dvh">
      <title>Sign in · Rejoin</title>
      <div className="m-auto flex flex-col items-center">
        <Logo className="size-11" />
        <EmptyState title="Sign in to Rejoin">
          <ErrorText error={error} />
          <p>
            Open the link that the server printed when it started. For a fresh one, run <Command>rejoin login</Command>{" "}
            on its machine, or <Command>npm run login</Command> in its folder. If you were invited, ask for a new link.
          </p>
          {error?.retryable && <Button onClick={() => location.reload()}>Try again</Button>}
        </EmptyState>
      </div>
    </main>
  );
}
