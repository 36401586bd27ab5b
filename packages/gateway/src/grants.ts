import { createHmac, timingSafeEqual } from "node:crypto";
import { type Clock, GRANT_LIFETIME_S, RejoinError, type Role } from "@rejoin/protocol";

/** Whom a grant is for. It is worthless to any other reader. */
export interface Reader {
  userId: string;
  conversationId: string;
  /** Null admits every role. */
  roles: Role[] | null;
}

export interface PagePosition {
  before?: number;
  after?: number;
  cutoff?: number;
}

/** What a grant says, by its purpose. */
interface Claims {
  resume: { seq: number };
  snapshot: { watermark: number; cutoff: number };
  messageCursor: PagePosition;
  turnCursor: PagePosition;
}
type Purpose = keyof Claims;

const NAMES: Record<Purpose, string> = {
  resume: "resume grant",
  snapshot: "snapshot grant",
  messageCursor: "cursor",
  turnCursor: "cursor",
};

type Payload<Of extends Purpose> = [purpose: Of, expiresAt: number, reader: Reader, claims: Claims[Of]];

/** One spelling for each filter, so that filters can be compared. */
export function canonicalRoles(roles: Role[] | undefined): Role[] | null {
  return roles ? [...new Set(roles)].sort() : null;
}

/** Mints and checks the signed tokens that name a position. Neither touches the database, nor checks access. */
export class Grants {
  readonly #key: string;
  readonly #clock: Clock;

  constructor(key: string, clock: Clock) {
    this.#key = key;
    this.#clock = clock;
  }

  mint<Of extends Purpose>(purpose: Of, reader: Reader, claims: Claims[Of]): string {
    const payload: Payload<Of> = [purpose, this.#clock.now() + GRANT_LIFETIME_S * 1000, reader, claims];
    return this.#sign(Buffer.from(JSON.stringify(payload)).toString("base64url"));
  }

  /**
   * Throws `invalid_query`, with the reason `forged`, `mismatched` or `expired`. If `expected` leaves the filter out,
   * any is accepted, and the caller must apply the one returned.
   */
  verify<Of extends Purpose>(
    purpose: Of,
    token: string,
    expected: Omit<Reader, "roles"> & Partial<Reader>,
  ): Claims[Of] & Pick<Reader, "roles"> {
    const refuse = (reason: string, why: string): RejoinError =>
      new RejoinError("invalid_query", `The ${NAMES[purpose]} ${why}.`, { reason });

    const [body = ""] = token.split(".", 1);
    const given = Buffer.from(token);
    const genuine = Buffer.from(this.#sign(body));
    if (given.length !== genuine.length || !timingSafeEqual(given, genuine)) {
      throw refuse("forged", "was not issued by this server");
    }
    const [mintedFor, expiresAt, reader, claims]: Payload<Of> = JSON.parse(Buffer.from(body, "base64url").toString());
    if (
      mintedFor !== purpose ||
      reader.userId !== expected.userId ||
      reader.conversationId !== expected.conversationId ||
      (expected.roles !== undefined && JSON.stringify(reader.roles) !== JSON.stringify(expected.roles))
    ) {
      throw refuse("mismatched", "was issued for something else");
    }
    if (this.#clock.now() >= expiresAt) throw refuse("expired", "has expired");
    return { ...claims, roles: reader.roles };
  }

  #sign(body: string): string {
    return `${body}.${createHmac("sha256", this.#key).update(body).digest("base64url")}`;
  }
}
