import { Api } from "@rejoin/client";
import { RejoinError } from "@rejoin/protocol";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { redirect } from "../lib/navigation.tsx";
import { handOverTo } from "../offline/forget-user.ts";
import { settleSignOut } from "../offline/settle-sign-out.ts";
import { signInState, useSignInState } from "../offline/sign-in-state.ts";
import { Button } from "../ui/button.tsx";
import { Command, EmptyState, ErrorText, Logo } from "../ui/notices.tsx";
import { PageTitle } from "../ui/page-title.tsx";

/** A link that has been used still leads in, for a browser that is signed in already. */
async function redeem(code: string, switchUser: boolean): Promise<void> {
  const api = new Api({ url: location.origin });
  // The cookie of a sign-out that the server has not heard of must be replaced, and never used.
  const isLeaving = signInState() === "leaving";
  try {
    const { userId } = await api.call("signIn", { code, switchUser: switchUser || isLeaving });
    await handOverTo(userId, switchUser);
  } catch (refusal) {
    if (isLeaving || RejoinError.from(refusal).code === "conflict") throw refusal;
    const { user } = await api.call("getSession", {}).catch(() => Promise.reject(refusal));
    await handOverTo(user.id, false);
  }
}

/** Replacing the entry takes the code out of the address bar, and out of reach of the Back button. */
const enter = (): void => redirect(`/${location.search}`);

export function SignInScreen(): ReactNode {
  const [error, setError] = useState<RejoinError | null>(null);
  const signIn = useCallback((switchUser: boolean): void => {
    redeem(location.hash.slice(1), switchUser).then(enter, (thrown) => setError(RejoinError.from(thrown)));
  }, []);
  useEffect(() => {
    const followLink = (): void => signIn(false);
    followLink();
    // A fresh link pasted over this one differs only in its fragment, so the page does not load again.
    window.addEventListener("hashchange", followLink);
    return () => window.removeEventListener("hashchange", followLink);
  }, [signIn]);

  if (error?.code !== "conflict") return error && <SignedOutScreen error={error} />;
  return (
    <main className="flex h-dvh">
      <PageTitle>Switch user</PageTitle>
      <EmptyState heading="h1" title="Switch user?">
        <p>{error.message} Switching uses up the link, and clears drafts and unsent prompts from this browser.</p>
        <div className="flex gap-2">
          <Button onClick={() => signIn(true)}>Switch</Button>
          <Button tone="primary" onClick={enter}>
            Stay as I am
          </Button>
        </div>
      </EmptyState>
    </main>
  );
}

export function SignedOutScreen({ error = null }: { error?: RejoinError | null }): ReactNode {
  const state = useSignInState();
  useEffect(() => (state === "signed-in" || state === "superseded" ? undefined : settleSignOut(state)), [state]);
  return (
    <main className="flex h-dvh">
      <PageTitle>Sign in</PageTitle>
      <div className="m-auto flex flex-col items-center">
        <Logo className="size-11" />
        <EmptyState heading="h1" title="Sign in to Rejoin">
          <ErrorText error={error} />
          <p>
            Open the link that the server printed when it started. For a fresh one, run <Command>rejoin login</Command>{" "}
            on its machine, or <Command>npm run login</Command> in its folder. If you were invited, ask for a new link.
          </p>
          {error?.retryable && <Button onClick={() => location.reload()}>Try again</Button>}
          <LinkForm />
          {state === "leaving" && (
            <p role="status" className="text-sm">
              This browser is signed out and wiped. The server has not been told yet, and will be once this page can
              reach it.
            </p>
          )}
        </EmptyState>
      </div>
    </main>
  );
}

/** An installed app has no address bar, and on an iPhone it does not get the links that are opened either. */
function LinkForm(): ReactNode {
  const follow = (form: FormData): void => {
    const code = String(form.get("link")).trim().split("#").at(-1);
    location.replace(`/sign-in#${code}`);
  };
  return (
    <form action={follow} className="mt-2 flex w-full gap-2">
      <input
        name="link"
        aria-label="Sign-in link"
        placeholder="Or paste the link here"
        className="field text-ink"
        autoComplete="off"
        required
      />
      <Button type="submit">Sign in</Button>
    </form>
  );
}
