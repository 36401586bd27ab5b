// A stand-in for your own sign-in. It believes whatever name a visitor gives, so anyone can be anyone.
import { cookies } from "next/headers";
import { redirect } from "next/navigation";

const COOKIE = "user";

/** The id of the user who is signed in. */
export async function currentUser(): Promise<string | undefined> {
  return (await cookies()).get(COOKIE)?.value;
}

export async function signIn(form: FormData): Promise<void> {
  "use server";
  (await cookies()).set(COOKIE, String(form.get("name")), { httpOnly: true, sameSite: "lax" });
  redirect("/");
}

export async function signOut(): Promise<void> {
  "use server";
  (await cookies()).delete(COOKIE);
  redirect("/");
}
