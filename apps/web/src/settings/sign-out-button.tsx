import { indexedDbStorage } from "@rejoin/client";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { useSession } from "../lib/session.ts";
import { readText } from "../lib/use-stored-text.ts";
import { counted } from "../lib/words.ts";
import { signOut } from "../offline/forget-user.ts";
import { Button } from "../ui/button.tsx";
import { Question } from "../ui/question.tsx";

/** A draft, an edit of a sent prompt, or the answers in a form. What belongs with it has the same key, up to a `#`. */
const TYPED_KEY = /^rejoin\.(draft|edit|form)\.[^#]*/;

/** From storage and not from this page, so that other tabs' count too. Empty if there is none. */
async function describeUnsent(): Promise<string> {
  const keys = Object.keys(localStorage).filter((key) => readText(key).trim());
  const drafts = [...new Set(keys.flatMap((key) => TYPED_KEY.exec(key)?.[0] ?? []))];
  const prompts = await indexedDbStorage()
    .load()
    .catch(() => []);
  return [drafts.length && counted(drafts.length, "draft"), prompts.length && counted(prompts.length, "unsent prompt")]
    .filter(Boolean)
    .join(" and ");
}

export function SignOutButton(): ReactNode {
  const session = useSession();
  const leave = (): void => signOut(session?.erasableCookie);
  const attempt = useAction(async () => (await describeUnsent()) || leave());
  return (
    <>
      <Button onClick={() => attempt.mutate()}>Sign out</Button>
      {attempt.data && (
        <Question
          title="Sign out and delete unsent text?"
          verb="Delete and sign out"
          tone="danger"
          action={attempt}
          onConfirm={leave}
          onClose={attempt.reset}
        >
          <p className="text-muted">This browser has the only copy of {attempt.data}.</p>
        </Question>
      )}
    </>
  );
}
