import { randomUUID } from "node:crypto";
import { MAX_GUEST_CREDENTIALS, RejoinError, type RouteReply, type User } from "@rejoin/protocol";
import { OWNER } from "../../identity.ts";
import type { Call, Handlers } from "../handler.ts";
import { deleteSessionCookies, readSessionCookies, splitSessionCookie } from "../session-cookie.ts";

export const accountHandlers = {
  async getSession(_, call) {
    const { userId, name, isOwner, http, identity, site } = call;
    const held = readSessionCookies(http.req.header("Cookie"), identity.cookieName);
    const erasableCookie = held?.secret && splitSessionCookie(http, call, held.secret);
    return { user: { id: userId, name }, isOwner, canPair: site.reachable, erasableCookie };
  },

  async signOut(_, call) {
    const { credentialId, userId, store, gateway, http } = call;
    if (!credentialId) throw new RejoinError("conflict", "This token is revoked by restarting the server without it.");
    await store.accounts.revoke(credentialId, userId);
    gateway.revoke(credentialId);
    deleteSessionCookies(http, call);
    return {};
  },

  async createSignInLink(_, call) {
    await assertRoomForCredential(call);
    return call.identity.createLink("signIn", call.site.linkOrigin(call.http.req.url), call.userId);
  },

  async createPairing(_, call) {
    if (!call.site.reachable)
      throw new RejoinError("conflict", "Pairing needs a --public-url that another device can reach.");
    await assertRoomForCredential(call);
    return replaceLinks("pairing", call.userId, call);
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

  async createToken({ label, id = randomUUID() }, call) {
    const { identity, gateway, userId } = call;
    await assertRoomForCredential(call);
    const { revoked, ...created } = await identity.replaceToken(userId, label, id);
    for (const credentialId of revoked) gateway.revoke(credentialId);
    gateway.outdate("accounts");
    return created;
  },

  async getSecretState({ secretId }, { store, userId, isOwner }) {
    return { state: await store.accounts.stateOf(secretId, isOwner ? null : userId) };
  },

  async getAuthor({ conversationId, userId: authorId }, { store, userId }) {
    return { user: await store.getAuthor({ conversationId, userId }, authorId) };
  },

  listUsers: async (_, { store }) => ({ users: await store.accounts.listUsers() }),

  async createUser({ name }, call) {
    const user = await addUser(name, call);
    const { token } = await call.identity.createToken(user.id, "First token");
    return { user, token };
  },

  async inviteUser({ name, id }, call) {
    const user = await addUser(name, call, id);
    const guests = (await call.store.accounts.listUsers()).filter((one) => one.id !== OWNER.id);
    if (!guests.some((guest) => guest.id === user.id && guest.name === name)) {
      throw new RejoinError("conflict", "That invitation was for someone else, or for someone who has been removed.");
    }
    return invite(user, call);
  },

  inviteUserAgain: async ({ userId }, call) => invite(await findGuest(userId, call), call),

  async removeUser({ userId }, call) {
    const { store, gateway } = call;
    await findGuest(userId, call);
    // First, so that a removal which fails halfway can be asked for again.
    const shared = await store.accounts.listSharedWith(userId);
    await Promise.all(shared.map((conversationId) => store.setMember({ conversationId, userId: null }, userId, null)));
    for (const credentialId of await store.accounts.removeUser(userId)) gateway.revoke(credentialId);
    gateway.outdate("accounts");
    return {};
  },
} satisfies Partial<Handlers>;

async function assertRoomForCredential({ store, userId, isOwner }: Call): Promise<void> {
  if (isOwner || (await store.accounts.countSecrets(userId)) < MAX_GUEST_CREDENTIALS) return;
  throw new RejoinError(
    "too_large",
    `You can have at most ${MAX_GUEST_CREDENTIALS} devices, API tokens and sign-in links. Revoke a device or a token first.`,
  );
}

async function addUser(name: string, { store, gateway }: Call, id: string = randomUUID()): Promise<User> {
  const user = { id, name };
  await store.accounts.ensureUser(user);
  gateway.outdate("accounts");
  return user;
}

function findGuest(userId: string, { store }: Call): Promise<User> {
  if (userId === OWNER.id) throw new RejoinError("conflict", "That cannot be done to the owner.");
  return store.accounts.getUser(userId);
}

async function invite(user: User, call: Call): Promise<RouteReply<"inviteUser">> {
  return { user, ...(await replaceLinks("invitation", user.id, call)) };
}

/** A page that shows one of the user's earlier links hears that it is cancelled. */
async function replaceLinks(
  purpose: "pairing" | "invitation",
  userId: string,
  { identity, site, http, gateway }: Call,
): Promise<RouteReply<"createPairing">> {
  const link = await identity.createLink(purpose, site.linkOrigin(http.req.url), userId);
  gateway.outdate("accounts");
  return link;
}
