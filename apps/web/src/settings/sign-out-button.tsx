import { indexedDbStorage } from "@rejoin/client";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { ATTACHED_SUFFIX } from "../attachments/draft-attachments.ts";
import { Draft } from "../chat/draft.ts";
import { readText } from "../lib/use-stored-text.ts";
import { counted } from "../lib/words.ts";
import { signOut } from "../offline/forget-user.ts";
import { Button } from "../ui/button.tsx";
import { Question } from "../ui/question.tsx";

/** From storage and not from this page, so that other tabs' count too. Empty if there is none. */
async function describeUnsent(): Promise<string> {
  const draftKeyPrefix = new Draft(null).key;
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(draftKeyPrefix) && readText(key).trim());
  const drafts = [...new Set(keys.map((key) => key.replace(ATTACHED_SUFFIX, "")))];
  const prompts = await indexedDbStorage()
    .load()
    .catch(() => []);
  return [drafts.length && counted(drafts.length, "draft"), prompts.length && counted(prompts.length, "unsent prompt")]
    .filter(Boolean)
    .join(" and ");
}

export function SignOutButton(): ReactNode {
  const attempt = useAction(async () => (await describeUnsent()) || signOut());
  return (
    <>
      <Button onClick={() => attempt.mutate()}>Sign out</Button>
      {attempt.data && (
        <Question
          title="Sign out and delete unsent text?"
          verb="Delete and sign out"
          tone="danger"
          action={attempt}
          onConfirm={signOut}
          onClose={attempt.reset}
        >
          <p className="text-muted">This browser has the only copy of {attempt.data}.</p>
        </Question>
      )}
    </>
  );
}
