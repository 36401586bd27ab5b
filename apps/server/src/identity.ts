import { randomBytes } from "node:crypto";
import type { Grants, Principal } from "@rejoin/gateway";
import { hashOfSecret } from "@rejoin/link/node";
import { RejoinError, type RouteReply, type TokenAccess, type User } from "@rejoin/protocol";
import type { Accounts, Store } from "@rejoin/store";

export const OWNER: User = { id: "owner", name: "Owner" };

/** A pairing code is on a screen for anyone to photograph. An invitation waits in someone's inbox. */
export const LINK_LIFETIMES_S = { signIn: 15 * 60, pairing: 5 * 60, invitation: 7 * 24 * 60 * 60 };

export interface Caller extends Principal {
  name: string;
  isOwner: boolean;
}

const CONVERSATION_TOKEN = "conversation.";

export const newSecret = (): string => randomBytes(32).toString("base64url");

/** Who a secret belongs to. */
export class Identity {
  /** Cookies ignore ports, so the name differs by installation, or two on one host would sign each other out. */
  readonly cookieName: string;
  readonly #accounts: Accounts;
  readonly #grants: Grants;
  readonly #ownerTokenHashes: Set<string>;

  /** `ownerTokens` are never stored: they are good for as long as this process runs. */
  static async open(store: Store, ownerTokens: string[], grants: Grants): Promise<Identity> {
    await store.accounts.ensureUser(OWNER);
    const installation = await store.settings.initialize("installation", randomBytes(4).toString("hex"));
    return new Identity(store.accounts, `rejoin-${installation}`, ownerTokens, grants);
  }

  private constructor(accounts: Accounts, cookieName: string, ownerTokens: string[], grants: Grants) {
    this.#grants = grants;
    this.#accounts = accounts;
    this.cookieName = cookieName;
    this.#ownerTokenHashes = new Set(ownerTokens.map(hashOfSecret));
  }

  async identify(secret: string | undefined): Promise<Caller> {
    if (!secret) throw new RejoinError("unauthenticated", "Sign in, or send a bearer token.");
    if (secret.startsWith(CONVERSATION_TOKEN)) return this.#identifyScoped(secret);
    const secretHash = hashOfSecret(secret);
    const found = this.#ownerTokenHashes.has(secretHash)
      ? { id: null, user: OWNER }
      : await this.#accounts.use(secretHash);
    if (!found) throw new RejoinError("unauthenticated", "That credential is not valid. Sign in again.");
    const { id: userId, name } = found.user;
    return { userId, name, isOwner: userId === OWNER.id, credentialId: found.id };
  }

  async #identifyScoped(secret: string): Promise<Caller> {
    const verify = async () => this.#grants.verify("token", secret.slice(CONVERSATION_TOKEN.length), {});
    const { reader, claims, expiresAt } = await verify().catch(({ message, reason }: RejoinError) => {
      throw new RejoinError("unauthenticated", message, { reason });
    });
    const { access, credentialId } = claims;
    if (credentialId && (await this.#accounts.findRevoked([credentialId])).length > 0) {
      throw new RejoinError("unauthenticated", "The credential that made this token has been revoked.");
    }
    const scope = { conversationId: reader.conversationId, access, expiresAt };
    return { userId: reader.userId, name: "", isOwner: false, credentialId, scope };
  }

  /** The code is in the fragment, which browsers keep out of requests, and so out of logs and link previews. */
  async createLink(
    purpose: keyof typeof LINK_LIFETIMES_S,
    origin: string,
    userId: string,
  ): Promise<RouteReply<"createSignInLink">> {
    const code = newSecret();
    const expiresIn = LINK_LIFETIMES_S[purpose];
    // Asking for another of these is how one that went astray is taken back.
    if (purpose !== "signIn") await this.#accounts.cancelSignInLinks(userId);
    const secretId = await this.#accounts.addSignInLink(userId, hashOfSecret(code), expiresIn * 1000);
    return { url: `${origin}/sign-in#${code}`, expiresIn, secretId };
  }

  /**
   * Trades a link's code for a session's secret. A browser that sends its `current` secret keeps that session, and is
   * refused someone else's link: else anyone could be led to write their next chats into another's account.
   */
  async signIn(code: string, label: string, current: string | undefined): Promise<string> {
    const signedIn = current && (await this.#accounts.use(hashOfSecret(current)))?.user;
    const invited = signedIn && (await this.#accounts.findSignInLink(hashOfSecret(code)));
    if (current && signedIn && invited) {
      if (invited.id !== signedIn.id) {
        throw new RejoinError(
          "conflict",
          `This browser is signed in as ${signedIn.name}, and the link is for ${invited.name}.`,
        );
      }
      await this.#accounts.spendSignInLink(hashOfSecret(code));
      return current;
    }
    const secret = newSecret();
    if (await this.#accounts.redeemSignInLink(hashOfSecret(code), { hash: hashOfSecret(secret), label })) return secret;
    throw new RejoinError("unauthenticated", "This sign-in link has been used or cancelled, or is too old.");
  }

  /** Ends a session that its browser has given up, and gives its id. */
  async endSession(secretHash: string): Promise<string | undefined> {
    const session = await this.#accounts.use(secretHash);
    if (session?.kind !== "session") return undefined;
    await this.#accounts.revoke(session.id, null);
    return session.id;
  }

  async createToken(userId: string, label: string): Promise<RouteReply<"createToken">> {
    const token = newSecret();
    return { token, secretId: await this.#accounts.addToken(userId, { hash: hashOfSecret(token), label }) };
  }

  /** Also gives the ids of the tokens that the user's earlier requests with that id made, which this revokes. */
  async replaceToken(
    userId: string,
    label: string,
    requestId: string,
  ): Promise<RouteReply<"createToken"> & { revoked: string[] }> {
    const token = newSecret();
    const { id, revoked } = await this.#accounts.replaceToken(userId, hashOfSecret(requestId), {
      hash: hashOfSecret(token),
      label,
    });
    return { token, secretId: id, revoked };
  }
}

/** It is signed and not stored, and acts as the caller within one conversation. */
export function mintConversationToken(
  grants: Grants,
  { userId, credentialId }: Principal,
  { conversationId, access, expiresIn }: { conversationId: string; access: TokenAccess; expiresIn: number },
): string {
  const reader = { userId, conversationId, roles: null, plugin: null };
  return CONVERSATION_TOKEN + grants.mint("token", reader, { access, credentialId }, expiresIn);
}
