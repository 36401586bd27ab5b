import type { Clock } from "@rejoin/protocol";
import { and, eq, gt, lte } from "drizzle-orm";
import { nanoid } from "nanoid";
import type { Database } from "./database/database.ts";
import { credentials, users } from "./schema.ts";

export interface User {
  id: string;
  name: string;
}

/** Users and their credentials. Only the hash of a secret ever comes here. */
export class Accounts {
  readonly #database: Database;
  readonly #clock: Clock;

  constructor(database: Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  async ensureUser(user: User): Promise<void> {
    const row = { ...user, createdAt: this.#now() };
    await this.#database.run((db) => db.insert(users).values(row).onConflictDoNothing());
  }

  async addSignInLink(userId: string, hash: string, lifetimeMs: number): Promise<void> {
    const createdAt = this.#now();
    const expiresAt = new Date(createdAt.getTime() + lifetimeMs);
    await this.#database.run(async (db) => {
      await db.delete(credentials).where(lte(credentials.expiresAt, createdAt));
      await db.insert(credentials).values({ id: nanoid(), userId, kind: "sign-in-link", hash, createdAt, expiresAt });
    });
  }

  /** Turns a link into a session in one statement, so that it works once. False if it is unknown, used or too old. */
  async redeemSignInLink(linkHash: string, sessionHash: string): Promise<boolean> {
    const now = this.#now();
    const redeemed = await this.#database.run((db) =>
      db
        .update(credentials)
        .set({ kind: "session", hash: sessionHash, createdAt: now, expiresAt: null })
        .where(
          and(eq(credentials.kind, "sign-in-link"), eq(credentials.hash, linkHash), gt(credentials.expiresAt, now)),
        )
        .returning({ id: credentials.id }),
    );
    return redeemed.length > 0;
  }

  async findSession(hash: string): Promise<{ credentialId: string; user: User } | undefined> {
    const [session] = await this.#database.run((db) =>
      db
        .select({ credentialId: credentials.id, user: { id: users.id, name: users.name } })
        .from(credentials)
        .innerJoin(users, eq(users.id, credentials.userId))
        .where(and(eq(credentials.kind, "session"), eq(credentials.hash, hash))),
    );
    return session;
  }

  async revoke(credentialId: string): Promise<void> {
    await this.#database.run((db) => db.delete(credentials).where(eq(credentials.id, credentialId)));
  }

  #now(): Date {
    return new Date(this.#clock.now());
  }
}
