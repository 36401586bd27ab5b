import { Answer, type OrderedTurn } from "@rejoin/link";
import { type Clock, newId, RejoinError } from "@rejoin/protocol";
import { and, eq, gt, isNotNull, isNull, not, or, type SQL, sql } from "drizzle-orm";
import type { Database, Db } from "./database/database.ts";
import { escapeText } from "./exact-text.ts";
import { type ConversationRow, conversations, type HostRow, hosts, messages, panes, turns } from "./schema.ts";

/** The machines that run agents and panes, and what is placed on each. Only the hash of a secret ever comes here. */
export class HostRows {
  readonly #database: Database;
  readonly #clock: Clock;

  constructor(database: Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  list(): Promise<HostRow[]> {
    return this.#database.run((db) => db.select().from(hosts).orderBy(hosts.createdAt, hosts.id));
  }

  async findByKey(keyHash: string): Promise<HostRow | undefined> {
    return (await this.#database.run((db) => db.select().from(hosts).where(eq(hosts.keyHash, keyHash))))[0];
  }

  /** At each start of its server. Whatever link it had was to the last one, which may still seem to be alive. */
  registerLocal(host: { id: string; name: string; keyHash: string }): Promise<void> {
    return this.#database.transaction(async (db) => {
      const row = { ...host, isLocal: true, createdAt: this.#now() };
      await db
        .insert(hosts)
        .values(row)
        .onConflictDoUpdate({ target: hosts.id, set: { ...host, linkId: null, heardAt: null } });
      await claimByName(db, row);
    });
  }

  /** A name that has been added and never paired gets the new token. */
  add(name: string, tokenHash: string, lifetimeMs: number): Promise<HostRow> {
    const createdAt = this.#now();
    const token = { tokenHash, tokenExpiresAt: new Date(createdAt.getTime() + lifetimeMs) };
    return this.#database.transaction(async (db) => {
      await db.execute(sql`select pg_advisory_xact_lock(hashtext('rejoin hosts'))`);
      const [namesake] = await db.select().from(hosts).where(eq(hosts.name, name));
      // Its transcripts are known by its name.
      if (namesake?.keyHash) throw new RejoinError("conflict", `There is already a machine named "${name}".`);
      const [row] = await db
        .insert(hosts)
        .values({ id: namesake?.id ?? newId(), name, isLocal: false, createdAt, ...token })
        .onConflictDoUpdate({ target: hosts.id, set: token })
        .returning();
      return row as HostRow;
    });
  }

  /** Gives nothing if the token is unknown, used or too old. It can be repeated with the same key. */
  pair(tokenHash: string, keyHash: string): Promise<HostRow | undefined> {
    const isUnspent = and(isNull(hosts.keyHash), gt(hosts.tokenExpiresAt, this.#now()));
    const where = and(eq(hosts.tokenHash, tokenHash), or(isUnspent, eq(hosts.keyHash, keyHash)));
    return this.#database.transaction(async (db) => {
      const [row] = await db.update(hosts).set({ keyHash }).where(where).returning();
      if (row) await claimByName(db, row);
      return row;
    });
  }

  /** Its panes keep its name. On a full disk a machine can still be shut out. */
  async remove(id: string): Promise<void> {
    await this.#database.run(async (db) => {
      await db.delete(hosts).where(eq(hosts.id, id));
      await db.update(panes).set({ hostId: null }).where(eq(panes.hostId, id));
    }, "vital");
  }

  /** With `ifLinkId`, only while that is still the host's link. */
  async note(
    id: string,
    news: Partial<Pick<HostRow, "linkId" | "heardAt" | "facts">>,
    ifLinkId?: string,
  ): Promise<void> {
    const where = and(eq(hosts.id, id), ifLinkId === undefined ? undefined : eq(hosts.linkId, ifLinkId));
    await this.#database.run((db) => db.update(hosts).set(news).where(where), "vital");
  }

  /** Those that have a coding agent's session there. */
  listDriven(hostId: string): Promise<ConversationRow[]> {
    const where = and(eq(conversations.hostId, hostId), isNotNull(conversations.sessionId), not(conversations.deleted));
    return this.#database.run((db) => db.select().from(conversations).where(where));
  }

  /** Those whose project no import keeps up to date. One that is placed nowhere counts as a local host's. */
  listUntranscribed(host: HostRow): Promise<Pick<ConversationRow, "id" | "workspace" | "project">[]> {
    const { id, workspace, project, sourceId, hostId } = conversations;
    const isIts = or(eq(hostId, host.id), host.isLocal ? isNull(hostId) : undefined);
    const where = and(isIts, isNotNull(workspace), isNull(sourceId));
    return this.#database.run((db) => db.select({ id, workspace, project }).from(conversations).where(where));
  }

  /** The host that has run a conversation's coding agent. That is still known once it has been deleted. */
  async findAgentHostId(conversationId: string): Promise<string | null> {
    const where = and(eq(conversations.id, conversationId), isNotNull(conversations.sessionId));
    const [row] = await this.#database.run((db) =>
      db.select({ id: conversations.hostId }).from(conversations).where(where),
    );
    return row?.id ?? null;
  }

  async listConversationIds(hostId: string): Promise<string[]> {
    const where = and(eq(conversations.hostId, hostId), not(conversations.deleted));
    const rows = await this.#database.run((db) => db.select({ id: conversations.id }).from(conversations).where(where));
    return rows.map(({ id }) => id);
  }

  /** The turns that it holds, each with the permission requests that have been answered. */
  async listTurns(hostId: string): Promise<OrderedTurn[]> {
    const isAnswered = and(
      eq(messages.conversationId, turns.conversationId),
      gt(messages.ordinal, turns.startsAfter),
      eq(messages.turnId, turns.id),
      sql`${messages.kind} = 'permission' and ${messages.author} = 'driver' and ${messages.status} = 'complete'`,
    );
    const { conversationId, id: turnId, status } = turns;
    // Nothing is sent to the agent for an unprompted turn, so it can be taken up again.
    const isBegun = sql<boolean>`${turns.clockOffsetMs} is not null and not ${turns.unprompted}`;
    const steerIds = sql<string>`(
      select coalesce(string_agg(id, ' ' order by ordinal), '') from turns steer
      where steer.conversation_id = turns.conversation_id and steer.status = 'queued' and steer.steers = turns.id)`;
    const turn = { conversationId, turnId, status, isBegun, steerIds, options: conversations.options };
    const rows = await this.#database.run((db) =>
      db
        .select({ ...turn, requestId: messages.id, data: messages.data })
        .from(turns)
        .innerJoin(conversations, eq(conversations.id, conversationId))
        .leftJoin(messages, isAnswered)
        .where(eq(turns.leaseHolder, hostId))
        .orderBy(turns.startedAt, conversationId, messages.ordinal),
    );
    const held = new Map<string, OrderedTurn>();
    for (const { status, options, steerIds, requestId, data, ...known } of rows) {
      const ordered = held.get(known.conversationId) ?? {
        ...known,
        isStopped: status !== "running",
        options: options ?? {},
        steerIds: steerIds.split(" ").filter(Boolean),
        answers: {},
      };
      const answer = Answer.safeParse({ optionId: data?.chosenOptionId, values: data?.values }).data;
      if (requestId && answer) ordered.answers[requestId] = answer;
      held.set(known.conversationId, ordered);
    }
    return [...held.values()];
  }

  #now(): Date {
    return new Date(this.#clock.now());
  }
}

/** What has only a host's name, as after a removal or a load, belongs to the next host of that name. */
async function claimByName(db: Db, { id, name, isLocal }: Pick<HostRow, "id" | "name" | "isLocal">): Promise<void> {
  // A second server on one machine once put a number after its name.
  const isNamed = (table: typeof conversations | typeof panes): SQL =>
    sql`${table.hostId} is null and regexp_replace(${table.host}, '#[0-9]+$', '') = ${escapeText(name)}`;
  const hasNeverRun = sql`${conversations.host} is null and ${conversations.agent} not in ('model', 'demo')`;
  await db
    .update(conversations)
    .set({ hostId: id, host: name, version: sql`${conversations.version} + 1` })
    .where(or(isNamed(conversations), isLocal ? hasNeverRun : undefined));
  await db.update(panes).set({ hostId: id, host: name }).where(isNamed(panes));
}

/** For a loaded archive. A local host belongs to a data folder, which does not move with the data. */
export async function forgetLocalHosts(db: Db): Promise<void> {
  for (const table of [conversations, panes]) {
    await db.execute(sql`update ${table} set host_id = null where host_id in (select id from hosts where is_local)`);
  }
  await db.delete(hosts).where(eq(hosts.isLocal, true));
  await db.update(hosts).set({ linkId: null });
}
