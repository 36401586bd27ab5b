import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { currentUser, signIn } from "@/lib/sign-in";

export default async function Home(): Promise<ReactNode> {
  if (await currentUser()) redirect(`/chat/${crypto.randomUUID()}`);
  return (
    <main>
      <p>Give any name. This example has no passwords.</p>
      <form action={signIn}>
        <input name="name" aria-label="Name" required maxLength={100} />
        <button type="submit">Sign in</button>
      </form>
    </main>
  );
}
