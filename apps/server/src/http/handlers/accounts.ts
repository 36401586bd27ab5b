import { randomUUID } from "node:crypto";
import { RejoinError, type User } from "@rejoin/protocol";
import { deleteCookie, getCookie } from "hono/cookie";
import { OWNER } from "../../identity.ts";
import type { Call, Handlers } from "../handler.ts";
import { setSessionCookie } from "../sign-in.ts";

export const accountHandlers = {
  async getSession(_, call) {
    const { userId, name, isOwner, http, identity, site } = call;
    const secret = getCookie(http, identity.cookieName);
    if (secret) setSessionCookie(http, call, secret);
    return { user: { id: userId, name }, isOwner, canPair: site.reachable };
  },

  async signOut(_, { credentialId, userId, store, gateway, http, identity }) {
    if (!credentialId) throw new RejoinError("conflict", "This token is revoked by restarting the server without it.");
    await store.accounts.revoke(credentialId, userId);
    gateway.revoke(credentialId);
    deleteCookie(http, identity.cookieName);
    return {};
  },

  createSignInLink: (_, { userId, identity, site, http }) =>
    identity.createLink("signIn", site.linkOrigin(http.req.url), userId),

  createPairing(_, { userId, identity, site, http }) {
    if (!site.reachable)
      throw new RejoinError("conflict", "Pairing needs a --public-url that another device can reach.");
    return identity.createLink("pairing", site.linkOrigin(http.req.url), userId);
  },

  async listCredentials(_, { store, userId, isOwner, credentialId }) {
    const credentials = await store.accounts.listCredentials(isOwner ? null : userId);
    return {
      credentials: credentials.map((credential) => ({ ...credential, current: credential.id === credentialId })),
    };
  },

  async revokeCredential({ credentialId }, { store, gateway, userId, isOwner }) {
    await store.accounts.revoke(credentialId, isOwner ? null : userId);
    gateway.revoke(credentialId);
    return {};
  },

  async createToken({ label }, { identity, gateway, userId }) {
    const token = await identity.createToken(userId, label);
    gateway.outdate("accounts");
    return { token };
  },

  listUsers: async (_, { store }) => ({ users: await store.accounts.listUsers() }),

  async createUser({ name }, call) {
    const user = await addUser(name, call);
    return { user, token: await call.identity.createToken(user.id, "First token") };
  },

  inviteUser: async ({ name }, call) => invite(await addUser(name, call), call),

  inviteUserAgain: async ({ userId }, call) => invite(await findGuest(userId, call), call),

  async removeUser({ userId }, call) {
    const { store, gateway } = call;
    await findGuest(userId, call);
    for (const credentialId of await store.accounts.removeUser(userId)) gateway.revoke(credentialId);
    gateway.outdate("accounts");
    return {};
  },
} satisfies Partial<Handlers>;

async function addUser(name: string, { store, gateway }: Call): Promise<User> {
  const user = { id: randomUUID(), name };
  await store.accounts.ensureUser(user);
  gateway.outdate("accounts");
  return user;
}

function findGuest(userId: string, { store }: Call): Promise<User> {
  if (userId === OWNER.id) throw new RejoinError("conflict", "That cannot be done to the owner.");
  return store.accounts.getUser(userId);
}

async function invite(
  user: User,
  { identity, site, http }: Call,
): Promise<{ user: User; url: string; expiresIn: number }> {
  return { user, ...(await identity.createLink("invitation", site.linkOrigin(http.req.url), user.id)) };
}
