import * as z from "zod";
import { Id } from "../records.ts";
import { Nothing, type Route } from "./route.ts";

const Name = z.string().trim().min(1, "must not be blank").max(100);
const Link = z.object({ url: z.string(), expiresIn: z.number(), secretId: Id });

/** What has become of a link or a token. One that the server does not know, or that is not the caller's, is `revoked`. */
export const SecretState = z.enum(["valid", "used", "expired", "revoked"]);
export type SecretState = z.infer<typeof SecretState>;

export const User = z.object({ id: Id, name: z.string() });
export type User = z.infer<typeof User>;

/** A signed-in browser, or an API token. */
export const Credential = z.object({
  id: Id,
  kind: z.enum(["session", "token"]),
  label: z.string(),
  user: User,
  createdAt: z.string(),
  lastUsedAt: z.string().nullable(),
  /** It is the one that made this request. */
  current: z.boolean(),
});
export type Credential = z.infer<typeof Credential>;

export const accountRoutes = {
  signIn: {
    method: "POST",
    path: "/session",
    input: z.object({ code: z.string(), switchUser: z.boolean().optional() }),
    reply: z.object({ userId: Id }),
  },
  getSession: {
    method: "GET",
    path: "/session",
    input: Nothing,
    reply: z.object({
      user: User,
      isOwner: z.boolean(),
      canPair: z.boolean(),
      /** A browser's session stops working once the cookie of this name is deleted. */
      erasableCookie: z.string().optional(),
    }),
  },
  signOut: { method: "DELETE", path: "/session", input: Nothing, reply: Nothing },
  createSignInLink: { method: "POST", path: "/sign-in-links", input: Nothing, reply: Link },
  createPairing: { method: "POST", path: "/pairings", input: Nothing, reply: Link },

  listCredentials: {
    method: "GET",
    path: "/credentials",
    input: Nothing,
    reply: z.object({ credentials: z.array(Credential) }),
  },
  revokeCredential: {
    method: "DELETE",
    path: "/credentials/:credentialId",
    input: z.object({ credentialId: Id }),
    reply: Nothing,
  },
  createToken: {
    method: "POST",
    path: "/tokens",
    input: z.object({ label: Name, id: Id.optional() }),
    reply: z.object({ token: z.string(), secretId: Id }),
  },
  getSecretState: {
    method: "GET",
    path: "/secrets/:secretId",
    input: z.object({ secretId: Id }),
    reply: z.object({ state: SecretState }),
  },

  getAuthor: {
    method: "GET",
    path: "/conversations/:conversationId/authors/:userId",
    input: z.object({ conversationId: Id, userId: Id }),
    reply: z.object({ user: User }),
  },
  listUsers: {
    method: "GET",
    path: "/users",
    ownerOnly: true,
    input: Nothing,
    reply: z.object({ users: z.array(User) }),
  },
  createUser: {
    method: "POST",
    path: "/users",
    ownerOnly: true,
    input: z.object({ name: Name }),
    reply: z.object({ user: User, token: z.string() }),
  },
  inviteUser: {
    method: "POST",
    path: "/invitations",
    ownerOnly: true,
    input: z.object({ name: Name, id: Id.optional() }),
    reply: Link.extend({ user: User }),
  },
  inviteUserAgain: {
    method: "POST",
    path: "/users/:userId/invitations",
    ownerOnly: true,
    input: z.object({ userId: Id }),
    reply: Link.extend({ user: User }),
  },
  removeUser: {
    method: "DELETE",
    path: "/users/:userId",
    ownerOnly: true,
    input: z.object({ userId: Id }),
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;
