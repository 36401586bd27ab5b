import { RejoinError, type RouteInput } from "@rejoin/protocol";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { type Identity, SIGN_IN_LINK_LIFETIME_S } from "../../identity.ts";
import type { Handlers } from "../handler.ts";

/** The longest that browsers allow. Each visit starts it again. */
const COOKIE_LIFETIME_S = 400 * 24 * 60 * 60;

function setSessionCookie(http: Context, identity: Identity, secret: string): void {
  setCookie(http, identity.cookieName, secret, { httpOnly: true, sameSite: "Strict", maxAge: COOKIE_LIFETIME_S });
}

export async function signIn({ code }: RouteInput<"signIn">, http: Context, identity: Identity): Promise<object> {
  setSessionCookie(http, identity, await identity.signIn(code));
  return {};
}

export const sessionHandlers = {
  async getSession(_, { userId, name, http, identity }) {
    const secret = getCookie(http, identity.cookieName);
    if (secret) setSessionCookie(http, identity, secret);
    return { user: { id: userId, name } };
  },

  async signOut(_, { credentialId, store, gateway, http, identity }) {
    if (!credentialId) throw new RejoinError("conflict", "This token is revoked by restarting the server without it.");
    await store.accounts.revoke(credentialId);
    gateway.revoke(credentialId);
    deleteCookie(http, identity.cookieName);
    return {};
  },

  async createSignInLink(_, { userId, identity, http }) {
    const url = await identity.createSignInLink(new URL(http.req.url).origin, userId);
    return { url, expiresIn: SIGN_IN_LINK_LIFETIME_S };
  },
} satisfies Partial<Handlers>;
