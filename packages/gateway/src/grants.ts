import { createHmac, timingSafeEqual } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Clock, GRANT_LIFETIME_S, RejoinError, type Role, type TokenAccess } from "@rejoin/protocol";
import type { PluginGeneration, Watermark } from "@rejoin/store";

/** Whom a grant is for. It is worthless to any other reader. */
export interface Reader {
  userId: string;
  conversationId: string;
  /** Null admits every role. */
  roles: Role[] | null;
  /** Set for a panel, which gets the safe view. */
  plugin: PluginGeneration | null;
}

export interface Cursor {
  of: "messages" | "turns" | "stars";
  before?: number;
  after?: number;
  /** That of the snapshot grant which it was read under, if any. */
  watermark?: number;
}

export interface ResumeClaims {
  seq: number;
  /** The epoch that wrote that position. Null before the conversation's first change. */
  writtenIn: number | null;
  /** The latest epoch that the subscription knew of. */
  epoch: number;
}

/** What a grant says, by its purpose. */
interface Claims {
  resume: ResumeClaims;
  snapshot: Watermark;
  cursor: Cursor;
  binding: Record<never, never>;
  /** It is good only while the credential that made it is. */
  token: { access: TokenAccess; credentialId: string | null };
}
type Purpose = keyof Claims;

const NAMES: Record<Purpose, string> = {
  resume: "resume grant",
  snapshot: "snapshot grant",
  cursor: "cursor",
  binding: "binding",
  token: "token",
};

type Payload<Of extends Purpose> = [purpose: Of, expiresAt: number, reader: Reader, claims: Claims[Of]];

/** Mints and checks the signed tokens that name a position. Neither touches the database, nor checks access. */
export class Grants {
  readonly #key: string;
  readonly #clock: Clock;

  constructor(key: string, clock: Clock) {
    this.#key = key;
    this.#clock = clock;
  }

  mint<Of extends Purpose>(purpose: Of, reader: Reader, claims: Claims[Of], lifetimeS = GRANT_LIFETIME_S): string {
    const payload: Payload<Of> = [purpose, this.#clock.now() + lifetimeS * 1000, reader, claims];
    return this.#sign(Buffer.from(JSON.stringify(payload)).toString("base64url"));
  }

  /**
   * Throws `invalid_query`, with the reason `forged`, `mismatched` or `expired`. What `expected` leaves out may be
   * anything, and the caller must go by the reader that is returned.
   */
  verify<Of extends Purpose>(
    purpose: Of,
    token: string,
    expected: Partial<Reader> & (Of extends "token" ? unknown : Pick<Reader, "userId">),
  ): { reader: Reader; claims: Claims[Of]; expiresAt: number } {
    const refuse = (reason: string, why: string): RejoinError =>
      new RejoinError("invalid_query", `The ${NAMES[purpose]} ${why}.`, { reason });

    const [body = ""] = token.split(".", 1);
    const given = Buffer.from(token);
    const genuine = Buffer.from(this.#sign(body));
    if (given.length !== genuine.length || !timingSafeEqual(given, genuine)) {
      throw refuse("forged", "was not issued by this server");
    }
    const [mintedFor, expiresAt, reader, claims]: Payload<Of> = JSON.parse(Buffer.from(body, "base64url").toString());
    if (mintedFor !== purpose || !isDeepStrictEqual(reader, { ...reader, ...expected })) {
      throw refuse("mismatched", "was issued for something else");
    }
    if (this.#clock.now() >= expiresAt) throw refuse("expired", "has expired");
    return { reader, claims, expiresAt };
  }

  #sign(body: string): string {
    return `${body}.${createHmac("sha256", this.#key).update(body).digest("base64url")}`;
  }
}
