import { Api } from "@rejoin/client";
import { RejoinError } from "@rejoin/protocol";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Command, EmptyState, ErrorText, Logo } from "../ui/notices.tsx";

/** A link that has been used still leads in, for a browser that is signed in already. */
async function redeem(code: string): Promise<void> {
  const api = new Api({ url: location.origin });
  try {
    await api.call("signIn", { code });
  } catch (error) {
    await api.call("getSession", {}).catch(() => Promise.reject(error));
  }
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
            on its machine, or <Command>npm run login</Command> in its folder.
          </p>
          {error?.retryable && <Button onClick={() => location.reload()}>Try again</Button>}
        </EmptyState>
      </div>
    </main>
  );
}
