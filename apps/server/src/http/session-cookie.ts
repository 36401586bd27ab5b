// A page cannot delete an `HttpOnly` cookie, so a sign-out with no network would leave a working session in the browser.
// Each visit therefore splits the secret over two cookies. One is `HttpOnly`, so that no script can read the whole
// secret. The page can delete the other, which makes the first useless.
import { hashOfSecret } from "@rejoin/link/node";
import type { Context } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import { parse as parseCookies } from "hono/utils/cookie";
import type { Services } from "../services.ts";

/** 400 days is the longest that browsers allow. Each visit starts them again. */
const LASTING = { sameSite: "Strict", maxAge: 400 * 24 * 60 * 60 } as const;

export interface HeldSession {
  /** Missing once the page has deleted its half. */
  secret: string | undefined;
  /** Enough to end the session, and not to use it. */
  hash: string;
}

const erasableCookieOf = (cookieName: string): string => `${cookieName}-half`;

export function readSessionCookies(header: string | undefined, cookieName: string): HeldSession | undefined {
  const cookies = parseCookies(header ?? "");
  const [start, hash] = cookies[cookieName]?.split(".") ?? [];
  if (!start) return undefined;
  if (!hash) return { secret: start, hash: hashOfSecret(start) };
  const end = cookies[erasableCookieOf(cookieName)];
  return { secret: end ? start + end : undefined, hash };
}

/** A sign-in gives the whole secret in one cookie, which is all that a program needs to keep. */
export function setSessionCookie(http: Context, { identity, site }: Services, value: string): void {
  setCookie(http, identity.cookieName, value, { ...LASTING, secure: site.secure, httpOnly: true });
}

/** Gives the name of the cookie that the page can delete. */
export function splitSessionCookie(http: Context, services: Services, secret: string): string {
  const name = erasableCookieOf(services.identity.cookieName);
  const middle = Math.ceil(secret.length / 2);
  // First, so that no request is sent with the other half alone.
  setCookie(http, name, secret.slice(middle), { ...LASTING, secure: services.site.secure });
  setSessionCookie(http, services, `${secret.slice(0, middle)}.${hashOfSecret(secret)}`);
  return name;
}

export function deleteSessionCookies(http: Context, { identity }: Services): void {
  deleteCookie(http, identity.cookieName);
  deleteCookie(http, erasableCookieOf(identity.cookieName));
}

/** Ends the session that a browser holds, whether or not it still has all of the secret. */
export async function endHeldSession({ hash }: HeldSession, { identity, gateway }: Services): Promise<void> {
  const endedId = await identity.endSession(hash);
  if (endedId) gateway.revoke(endedId);
}
