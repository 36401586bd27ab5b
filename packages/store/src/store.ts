import {
  type Clock,
  type Conversation,
  conversationNotFound,
  ignoreNotFound,
  type MemberAccess,
  type Message,
  type RouteReply,
  type Turn,
  type User,
  type Work,
  type Write,
} from "@rejoin/protocol";
import { Accounts } from "./accounts.ts";
import { type ArchiveSink, type Dump, dumpDatabase } from "./archive/dump.ts";
import { awaitsUpgrade } from "./archive/schema-versions.ts";
import { Attachments } from "./attachments.ts";
import { batched } from "./coalesced.ts";
import { Database } from "./database/database.ts";
import type { Driver } from "./database/driver.ts";
import { UnopenedDatabase } from "./database/failures.ts";
import { migrate } from "./database/migrate.ts";
import { type DriverOptions, openDriver } from "./database/open-driver.ts";
import { StoreEvents } from "./events.ts";
import { fork, type NewFork } from "./forks/fork.ts";
import { Health } from "./health.ts";
import { Hints } from "./hints.ts";
import { HostRows } from "./hosts.ts";
import { setPinned } from "./list-pins.ts";
import { OfferRows } from "./offers.ts";
import { PaneRows } from "./panes.ts";
import { Plugins } from "./plugins.ts";
import { PushTargets } from "./push-targets.ts";
import { submitCounted } from "./quotas/counted.ts";
import { Quotas } from "./quotas/quotas.ts";
import { WEIGHTS } from "./quotas/weights.ts";
import { type Appends, readAppends } from "./read/appends.ts";
import { findAuthor } from "./read/authors.ts";
import {
  type Access,
  findConversation,
  type Heads,
  listIdsWithoutOptions,
  readersOf,
  readHeads,
  type UserAccess,
} from "./read/conversations.ts";
import { type FeedRead, readFeed } from "./read/feed.ts";
import {
  type ConversationList,
  type ListFilter,
  type ListQuery,
  listConversations,
  listProjects,
} from "./read/lists.ts";
import { type MessageQuery, type Page, type PageQuery, readMessages, readTurns } from "./read/pages.ts";
import { TurnLists } from "./read/turn-lists.ts";
import { findPlan, sumWork } from "./read/work.ts";
import { ReadMarks } from "./read-marks.ts";
import { toConversation } from "./records.ts";
import { Relay } from "./relay.ts";
import { Roster } from "./roster.ts";
import type { ConversationRow, EpochStarts } from "./schema.ts";
import { Search } from "./search/search.ts";
import { Settings } from "./settings.ts";
import { setStarred } from "./stars.ts";
import { Transcripts } from "./transcripts/transcripts.ts";
import { Trash } from "./trash.ts";
import { TurnChangeRows } from "./turn-changes.ts";
import { mutationOf } from "./write/api-write.ts";
import { Committer } from "./write/committer.ts";
import {
  type ConversationUpdate,
  deleting,
  foundingFamily,
  sharing,
  updating,
} from "./write/conversation-mutations.ts";
import { isLarge, Lanes } from "./write/lanes.ts";
import type { Mutation } from "./write/mutation.ts";
import { insertConversation, type NewConversation } from "./write/new-conversation.ts";
import { UserBacklogs } from "./write/user-backlogs.ts";

export interface StoreOptions extends DriverOptions {
  /** Every other user has a quota. Without this, nobody has. */
  ownerId?: string;
  /** Under a stream of appends, how long one may take to be committed, so that more can share its commit. None, by default. */
  maxGatherMs?: number;
  /** Is waited for before a migration changes the database's data, and may archive that. */
  beforeUpgrade?(dump: Dump): Promise<void>;
}

/** A head, and the ordinals of the last message and turn created up to it. */
export interface Watermark {
  watermark: number;
  cutoffs: { messages: number; turns: number };
}

/** A watermark, and which history it is in. */
export interface History extends Watermark {
  epochs: EpochStarts;
  currentEpoch: number;
  isTrashed?: boolean;
}

export class Store {
  readonly accounts: Accounts;
  readonly settings: Settings;
  readonly quotas: Quotas;
  readonly plugins: Plugins;
  readonly panes: PaneRows;
  readonly readMarks: ReadMarks;
  readonly pushTargets: PushTargets;
  readonly transcripts: Transcripts;
  readonly search: Search;
  readonly hints: Hints;
  readonly roster: Roster;
  readonly relay: Relay;
  readonly hosts: HostRows;
  readonly offers: OfferRows;
  readonly attachments: Attachments;
  readonly trash: Trash;
  readonly turnLists: TurnLists;
  readonly turnChanges: TurnChangeRows;
  readonly health: Health;
  readonly events: StoreEvents;
  readonly #driver: Driver;
  readonly #database: Database;
  readonly #lanes: Lanes;
  readonly #backlogs = new UserBacklogs();
  readonly #clock: Clock;
  /** After a restart, every reader subscribes at once. */
  readonly #readHead = batched((ids) => this.readHeads(ids));

  static async open(options: StoreOptions): Promise<Store> {
    const driver = await openDriver(options);
    const store = new Store(driver, options);
    try {
      if (options.beforeUpgrade && (await store.#database.run(awaitsUpgrade))) {
        await options.beforeUpgrade((sink) => store.#dump(sink, true));
      }
      await store.#database.transaction(migrate);
      // The epoch begins now, so that the first grants name the one that their changes will be written in.
      await store.#database.commitStatement(async () => {});
      return store;
    } catch (error) {
      await driver.close();
      throw new UnopenedDatabase(error);
    }
  }

  private constructor(driver: Driver, { clock, ownerId, maxGatherMs = 0, onError }: StoreOptions) {
    this.#driver = driver;
    this.#database = new Database(driver, onError);
    this.#clock = clock;
    this.events = new StoreEvents(onError);
    this.accounts = new Accounts(this.#database, clock);
    this.settings = new Settings(this.#database);
    this.quotas = new Quotas(this.#database, this.settings, { ownerId, clock, onError });
    this.plugins = new Plugins(this.#database);
    this.panes = new PaneRows(this.#database);
    this.readMarks = new ReadMarks(this.#database);
    this.pushTargets = new PushTargets(this.#database);
    this.transcripts = new Transcripts(this.#database);
    this.search = new Search(this.#database, this.events.committed, clock, onError);
    this.hints = new Hints(driver, this.#database, clock, onError);
    this.roster = new Roster(this.#database, this.hints, clock, onError);
    this.relay = new Relay(this.roster.id, this.hints);
    this.hosts = new HostRows(this.#database, clock);
    this.offers = new OfferRows(this.#database);
    this.attachments = new Attachments(this.#database, this.quotas, clock);
    this.trash = new Trash(this.#database, this, clock);
    this.turnLists = new TurnLists(this.#database, clock);
    this.turnChanges = new TurnChangeRows(this.#database);
    this.health = new Health(driver, this.#database);
    const committer = new Committer(this.#database, this.hints, clock, (commit) => this.events.publish(commit));
    this.#lanes = new Lanes(committer, clock, maxGatherMs, this.events.batchEnded);
  }

  /** Roughly, of the writes that wait for a commit. */
  get queuedBytes(): number {
    return this.#lanes.queuedBytes;
  }

  /** No other process can be using this database. */
  get exclusive(): boolean {
    return this.#driver.exclusive;
  }

  async createConversation(ownerId: string, fields: NewConversation): Promise<Conversation> {
    const row = await this.quotas.spend(ownerId, WEIGHTS.conversation, (claim) =>
      this.#database.run((db) => insertConversation(db, ownerId, fields, new Date(this.#clock.now()), claim)),
    );
    return this.#announce(row);
  }

  /** Begins a conversation with another's rows, up to a prompt. Only its owner has it. */
  async forkConversation(access: UserAccess, fields: NewFork): Promise<Conversation> {
    await this.mutate(foundingFamily(access));
    const row = await this.quotas.spend(access.userId, Number.MAX_SAFE_INTEGER, (claim) =>
      this.#database.transaction((db) => fork(db, access, fields, new Date(this.#clock.now()), claim)),
    );
    this.search.index.expect(row.id, row.messageCount, readersOf(row));
    return this.#announce(row);
  }

  updateConversation(access: Access, update: ConversationUpdate): Promise<Conversation> {
    return this.mutate(updating(access, update));
  }

  /** Its subagents' conversations follow it, at any depth. */
  async deleteConversation(access: Access, assertDue?: (conversation: ConversationRow) => void): Promise<void> {
    await this.mutate(deleting(access, assertDue));
    this.quotas.noteDeletion();
    for (const { id } of await this.transcripts.listSubagents(access.conversationId)) {
      // A second request may have been quicker.
      await this.deleteConversation({ conversationId: id, userId: null }).catch(ignoreNotFound);
    }
  }

  setMember(access: Access, userId: string, level: MemberAccess | null): Promise<void> {
    return this.mutate(sharing(access, userId, level));
  }

  setStarred(access: UserAccess, messageId: string, starred: boolean): Promise<void> {
    return this.#database.run((db) => setStarred(db, access, messageId, starred));
  }

  /** Applies all of a writer's ops or none, and gives the head once they are committed. */
  write({ conversationId, userId }: Access, write: Write): Promise<number> {
    return this.mutate(mutationOf(conversationId, userId, write));
  }

  mutate<Result>(mutation: Mutation<Result>): Promise<Result> {
    const isCounted = mutation.isCounted && this.quotas.appliesTo(mutation.userId);
    if (!isCounted && !isLarge(mutation)) return this.#lanes.submit(mutation);
    return this.#backlogs.run(mutation, () =>
      submitCounted(this.quotas, mutation, (counted) => this.#lanes.submit(counted)),
    );
  }

  async getConversation(access: Access): Promise<Conversation> {
    return toConversation(await this.#database.run((db) => findConversation(db, access)));
  }

  /** The whole row, for the server's own use, so no access is checked. Null if it has been deleted. */
  findConversationRow(conversationId: string): Promise<ConversationRow | null> {
    return this.#database.run(
      async (db) => (await findConversation(db, { conversationId, userId: null }).catch(ignoreNotFound)) ?? null,
    );
  }

  getAuthor(access: Access, userId: string): Promise<User> {
    return this.#database.run((db) => findAuthor(db, access, userId));
  }

  async getWatermark({ conversationId, userId }: Access): Promise<History> {
    const row = await this.#readHead(conversationId);
    if (!row || (userId !== null && !row.readers.includes(userId))) throw conversationNotFound();
    const { head, epochs, currentEpoch, lastMessageOrdinal, lastTurnOrdinal } = row;
    const cutoffs = { messages: lastMessageOrdinal, turns: lastTurnOrdinal };
    return { watermark: head, cutoffs, epochs, currentEpoch, isTrashed: row.trashedAt !== null };
  }

  listConversations(userId: string, query: ListQuery): Promise<ConversationList> {
    return this.#database.run((db) => listConversations(db, userId, query));
  }

  listProjects(userId: string, filter: ListFilter): Promise<RouteReply<"listProjects">["projects"]> {
    return this.#database.run((db) => listProjects(db, userId, filter));
  }

  sumWork(access: UserAccess, after: number): Promise<Work> {
    return this.#database.snapshot((db) => sumWork(db, access, after, new Date(this.#clock.now())));
  }

  findPlan(access: UserAccess): Promise<Message | null> {
    return this.#database.run((db) => findPlan(db, access));
  }

  setPinned(access: UserAccess, pinned: boolean): Promise<void> {
    return this.#database.run((db) => setPinned(db, access, pinned));
  }

  readHeads(conversationIds: string[]): Promise<Heads> {
    return this.#database.run((db) => readHeads(db, conversationIds));
  }

  readFeed(access: Access, after: number): Promise<FeedRead> {
    return this.#database.run((db) => readFeed(db, access, after));
  }

  readAppends(positions: Map<string, number>): Promise<Appends[]> {
    return this.#database.run((db) => readAppends(db, positions));
  }

  readMessages(access: Access, query: MessageQuery): Promise<Page<Message>> {
    return this.#database.snapshot((db) => readMessages(db, access, query));
  }

  /** Throws `not_found` if there is no such message, or it has been deleted. */
  async getMessage(access: Access, id: string): Promise<Message> {
    return (await this.readMessages(access, { around: id, limit: 1 })).rows[0] as Message;
  }

  readTurns(access: Access, query: PageQuery): Promise<Page<Turn>> {
    return this.#database.snapshot((db) => readTurns(db, access, query));
  }

  /** An agent's conversations, whoever owns them, in which nothing has been chosen. */
  listIdsWithoutOptions(agent: string): Promise<string[]> {
    return this.#database.run((db) => listIdsWithoutOptions(db, agent));
  }

  dump(sink: ArchiveSink): Promise<void> {
    return this.#dump(sink, false);
  }

  /** Call it once a start's own few writes are made, so that a server can start on a disk that is nearly full. */
  guardDisk(): void {
    this.#driver.guardDisk?.();
  }

  async close(): Promise<void> {
    await this.roster.leave();
    this.hints.stop();
    await this.search.index.stop();
    await this.#lanes.idle();
    await this.#database.close();
  }

  /** A new conversation is in no commit, but is news for its owner's list. */
  #announce(row: ConversationRow): Conversation {
    const relisted = [row.ownerId];
    this.events.relisted.emit(relisted);
    void this.hints.send({ relisted });
    return toConversation(row);
  }

  #dump(sink: ArchiveSink, isIdle: boolean): Promise<void> {
    return dumpDatabase(this.#driver, { createdAt: new Date(this.#clock.now()), isIdle }, sink);
  }
}
