import { createHash, randomBytes } from "node:crypto";
import type { Principal } from "@rejoin/gateway";
import { RejoinError } from "@rejoin/protocol";
import type { Store, User } from "@rejoin/store";

export const SIGN_IN_LINK_LIFETIME_S = 15 * 60;
const OWNER: User = { id: "owner", name: "Owner" };

export interface Caller extends Principal {
  name: string;
}

export const newSecret = (): string => randomBytes(32).toString("base64url");
// Secrets are long and random, so a quick hash is enough.
const hash = (secret: string): string => createHash("sha256").update(secret).digest("base64url");

/** Who a secret belongs to. */
export class Identity {
  /** Cookies ignore ports, so the name differs by installation, or two on one host would sign each other out. */
  readonly cookieName: string;
  readonly #accounts: Store["accounts"];
  readonly #ownerTokenHashes: Set<string>;

  /** `ownerTokens` are never stored: they are good for as long as this process runs. */
  static async open(store: Store, ownerTokens: string[]): Promise<Identity> {
    await store.accounts.ensureUser(OWNER);
    const installation = await store.settings.initialize("installation", randomBytes(4).toString("hex"));
    return new Identity(store.accounts, `rejoin-${installation}`, ownerTokens);
  }

  private constructor(accounts: Store["accounts"], cookieName: string, ownerTokens: string[]) {
    this.#accounts = accounts;
    this.cookieName = cookieName;
    this.#ownerTokenHashes = new Set(ownerTokens.map(hash));
  }

  async identify(secret: string | undefined): Promise<Caller> {
    if (!secret) throw new RejoinError("unauthenticated", "Sign in, or send a bearer token.");
    const secretHash = hash(secret);
    if (this.#ownerTokenHashes.has(secretHash)) return { userId: OWNER.id, name: OWNER.name, credentialId: null };
    const session = await this.#accounts.findSession(secretHash);
    if (!session) throw new RejoinError("unauthenticated", "That credential is not valid. Sign in again.");
    return { userId: session.user.id, name: session.user.name, credentialId: session.credentialId };
  }

  /** The code is in the fragment, which browsers keep out of requests, and so out of logs and link previews. */
  async createSignInLink(origin: string, userId: string = OWNER.id): Promise<string> {
    const code = newSecret();
    await this.#accounts.addSignInLink(userId, hash(code), SIGN_IN_LINK_LIFETIME_S * 1000);
    return `${origin}/sign-in#${code}`;
  }

  /** Trades a link's code for a session's secret. */
  async signIn(code: string): Promise<string> {
    const secret = newSecret();
    if (await this.#accounts.redeemSignInLink(hash(code), hash(secret))) return secret;
    throw new RejoinError("unauthenticated", "This sign-in link has been used, or is too old.");
  }
}
