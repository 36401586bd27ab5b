import { type Clock, type Credential, newId, RejoinError, type SecretState, type User } from "@rejoin/protocol";
import { and, desc, eq, gt, isNull, lte, ne, not, or, type SQL, sql } from "drizzle-orm";
import { arrayOf } from "./database/bulk.ts";
import type { Database, Db } from "./database/database.ts";
import { conversations, credentials, users } from "./schema.ts";

/** A credential's last use is noted no more often than this, so that reading does not mean writing. */
const LAST_USE_PRECISION_MS = 5 * 60_000;

const USER = { id: users.id, name: users.name };
/** A link is only a way to get a credential. */
const isCredential = ne(credentials.kind, "sign-in-link");
const belongsTo = (userId: string | null): SQL | undefined =>
  userId === null ? undefined : eq(credentials.userId, userId);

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

  listUsers(): Promise<User[]> {
    return this.#database.run((db) => db.select(USER).from(users).where(not(users.removed)).orderBy(users.createdAt));
  }

  async getUser(id: string): Promise<User> {
    const present = and(eq(users.id, id), not(users.removed));
    const [user] = await this.#database.run((db) => db.select(USER).from(users).where(present));
    if (!user) throw new RejoinError("not_found", "There is no such user.");
    return user;
  }

  /** The ids of the conversations that are shared with a user. */
  async listSharedWith(userId: string): Promise<string[]> {
    const isShared = and(sql`${conversations.members} ? ${userId}`, not(conversations.deleted));
    const rows = await this.#database.run((db) =>
      db.select({ id: conversations.id }).from(conversations).where(isShared),
    );
    return rows.map(({ id }) => id);
  }

  /** Gives the ids of the credentials that this revokes. The row stays, since conversations may name it. */
  async removeUser(id: string): Promise<string[]> {
    await this.#runVital((db) => db.update(users).set({ removed: true }).where(eq(users.id, id)));
    return this.#delete(eq(credentials.userId, id));
  }

  /** Gives its id, which its session will have too. */
  async addSignInLink(userId: string, hash: string, lifetimeMs: number): Promise<string> {
    const id = newId();
    const createdAt = this.#now();
    const expiresAt = new Date(createdAt.getTime() + lifetimeMs);
    await this.#delete(lte(credentials.expiresAt, createdAt));
    await this.#runVital((db) =>
      db.insert(credentials).values({ id, userId, kind: "sign-in-link", hash, createdAt, expiresAt }),
    );
    return id;
  }

  /** Whose link it is, if it still works. */
  async findSignInLink(hash: string): Promise<User | undefined> {
    const [user] = await this.#database.run((db) =>
      db.select(USER).from(credentials).innerJoin(users, eq(users.id, credentials.userId)).where(this.#isLink(hash)),
    );
    return user;
  }

  /** For a browser that needs no new session. The row stays, to say that the link was used. */
  async spendSignInLink(hash: string): Promise<void> {
    await this.#runVital((db) => db.update(credentials).set({ lastUsedAt: this.#now() }).where(this.#isLink(hash)));
  }

  async cancelSignInLinks(userId: string): Promise<void> {
    await this.#delete(and(not(isCredential), eq(credentials.userId, userId)));
  }

  /** Turns a link into a session in one statement, so that it works once. False if it is unknown, used or too old. */
  async redeemSignInLink(linkHash: string, session: { hash: string; label: string }): Promise<boolean> {
    const now = this.#now();
    const redeemed = await this.#runVital((db) =>
      db
        .update(credentials)
        .set({ ...session, kind: "session", createdAt: now, expiresAt: null })
        .where(this.#isLink(linkHash))
        .returning({ id: credentials.id }),
    );
    return redeemed.length > 0;
  }

  async addToken(userId: string, token: { hash: string; label: string }): Promise<string> {
    const row = { ...token, id: newId(), userId, kind: "token", createdAt: this.#now() } as const;
    await this.#database.run((db) => db.insert(credentials).values(row));
    return row.id;
  }

  /**
   * Adds a token in place of the user's earlier one of that series, which has a fixed length. Each has an id of its
   * own, so that nothing which the earlier one opened or minted outlives it.
   */
  replaceToken(
    userId: string,
    series: string,
    token: { hash: string; label: string },
  ): Promise<{ id: string; revoked: string[] }> {
    const row = { ...token, id: `${series}-${newId()}`, userId, kind: "token", createdAt: this.#now() } as const;
    const isEarlier = and(belongsTo(userId), sql`starts_with(${credentials.id}, ${`${series}-`})`);
    return this.#database.transaction(async (db) => {
      // Repeats that overlap take turns.
      await db.select(USER).from(users).where(eq(users.id, userId)).for("no key update");
      const revoked = await db.delete(credentials).where(isEarlier).returning({ id: credentials.id });
      await db.insert(credentials).values(row);
      return { id: row.id, revoked: revoked.map(({ id }) => id) };
    });
  }

  /** Of that user's link or token, or with null of whoever's it is. */
  async stateOf(secretId: string, userId: string | null): Promise<SecretState> {
    const where = and(eq(credentials.id, secretId), belongsTo(userId));
    const [row] = await this.#database.run((db) => db.select().from(credentials).where(where));
    if (!row) return "revoked";
    if (row.kind === "token") return "valid";
    if (row.kind === "session" || row.lastUsedAt) return "used";
    return row.expiresAt && row.expiresAt <= this.#now() ? "expired" : "valid";
  }

  /** Finds a credential, and notes that it has been used. */
  async use(hash: string): Promise<Omit<Credential, "current"> | undefined> {
    const [credential] = await this.#select(eq(credentials.hash, hash));
    const now = this.#now();
    if (credential && now.getTime() - new Date(credential.lastUsedAt ?? 0).getTime() >= LAST_USE_PRECISION_MS) {
      // A database that cannot be written must still let people read.
      await this.#database
        .run((db) => db.update(credentials).set({ lastUsedAt: now }).where(eq(credentials.id, credential.id)))
        .catch(() => {});
    }
    return credential;
  }

  /** Those of these credentials that are no longer valid. */
  async findRevoked(ids: string[]): Promise<string[]> {
    const valid = await this.#database.run((db) =>
      db
        .select({ id: credentials.id })
        .from(credentials)
        .where(sql`${credentials.id} = any(${arrayOf(credentials.id, ids)})`),
    );
    const validIds = new Set(valid.map(({ id }) => id));
    return ids.filter((id) => !validIds.has(id));
  }

  /** How many credentials and unexpired links a user has. */
  countSecrets(userId: string): Promise<number> {
    const isCurrent = or(isCredential, gt(credentials.expiresAt, this.#now()));
    return this.#database.run(async (db) => db.$count(credentials, and(belongsTo(userId), isCurrent)));
  }

  /** One user's, or with null everyone's. */
  listCredentials(userId: string | null): Promise<Omit<Credential, "current">[]> {
    return this.#select(belongsTo(userId));
  }

  /** Revokes it if it is that user's, or with null whoever's it is. */
  async revoke(credentialId: string, userId: string | null): Promise<void> {
    const [credential] = await this.#select(and(eq(credentials.id, credentialId), belongsTo(userId)));
    if (!credential) throw new RejoinError("not_found", "There is no such device or token.");
    await this.#delete(eq(credentials.id, credentialId));
    // It may have made one, to get back in with.
    await this.cancelSignInLinks(credential.user.id);
  }

  async #select(where: SQL | undefined): Promise<Omit<Credential, "current">[]> {
    const { id, kind, label, createdAt, lastUsedAt } = credentials;
    const rows = await this.#database.run((db) =>
      db
        .select({ id, kind, label, createdAt, lastUsedAt, user: USER })
        .from(credentials)
        .innerJoin(users, eq(users.id, credentials.userId))
        .where(and(isCredential, not(users.removed), where))
        .orderBy(desc(createdAt)),
    );
    return rows.map((row) => ({
      ...row,
      kind: row.kind as Credential["kind"],
      createdAt: row.createdAt.toISOString(),
      lastUsedAt: row.lastUsedAt?.toISOString() ?? null,
    }));
  }

  async #delete(where: SQL | undefined): Promise<string[]> {
    const rows = await this.#runVital((db) => db.delete(credentials).where(where).returning({ id: credentials.id }));
    return rows.map(({ id }) => id);
  }

  /** On a full disk, people can still sign in to read, and can still be shut out. */
  #runVital<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    return this.#database.run(work, "vital");
  }

  #isLink(hash: string): SQL | undefined {
    const isUnspent = and(isNull(credentials.lastUsedAt), gt(credentials.expiresAt, this.#now()));
    return and(not(isCredential), eq(credentials.hash, hash), isUnspent);
  }

  #now(): Date {
    return new Date(this.#clock.now());
  }
}
