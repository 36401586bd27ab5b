import { isDeepStrictEqual } from "node:util";
import {
  IMPORTED_ID_PREFIX,
  isCodingAgent,
  isPrompt,
  isUnfinished,
  type MessagePatch,
  type Op,
  type OptionValues,
  type Producer,
  RejoinError,
  type TurnPatch,
} from "@rejoin/protocol";
import { WEIGHTS } from "../quotas/weights.ts";
import { projectColumns } from "../records.ts";
import type { Author, ConversationRow, MessageRow, TurnRow } from "../schema.ts";
import { append, type MessageState, put, tombstone } from "./message-rules.ts";

/** A locked conversation, and those of its rows that a batch needs. */
export interface ChangesetState {
  conversation: ConversationRow;
  /** Leases are timed by this clock, which every process shares. */
  databaseNow: Date;
  epoch: number;
  messages: Map<string, MessageState>;
  turns: Map<string, TurnRow>;
  producers: Map<string, number>;
}

export type DriverTurnFields = Partial<
  Pick<TurnRow, "held" | "promptId" | "startsAfter" | "delivered" | "host" | "limit" | "notBefore"> &
    Pick<TurnRow, "steers" | "unprompted" | "model" | "context" | "cost" | "changes" | "changeDetails">
>;

export type ConversationFields = Partial<
  Pick<ConversationRow, "title" | "renamed" | "archived" | "members" | "agent" | "sessionId" | "hostId" | "host"> &
    Pick<
      ConversationRow,
      "workspace" | "project" | "branch" | "disk" | "options" | "trashedAt" | "familyId" | "endUser"
    >
>;

const OWNERS: Record<Author, string> = { writer: "another writer", driver: "the agent", importer: "a transcript" };

/** One conversation inside a commit. Changes are made and numbered here, in memory, and saved together. */
export class Changeset {
  readonly before: ChangesetState;
  readonly after: ChangesetState;
  readonly now: Date;
  /** What the change in hand has added to a quota, which is negative if it has made room. */
  growth = 0;
  #undo: (() => void)[] = [];
  #ownsConversation = false;
  /** For whom the change in hand is made. */
  #userId: string | null = null;

  constructor(loaded: ChangesetState, now: Date) {
    this.before = loaded;
    this.after = {
      conversation: loaded.conversation,
      databaseNow: loaded.databaseNow,
      epoch: loaded.epoch,
      messages: new Map(loaded.messages),
      turns: new Map(loaded.turns),
      producers: new Map(loaded.producers),
    };
    this.now = now;
  }

  /** Runs `change`, and takes back all that it did if it throws. */
  attempt<Result>(userId: string | null, change: () => Result): Result {
    const { conversation } = this.after;
    const { head } = conversation;
    this.#userId = userId;
    this.growth = 0;
    this.#undo = [];
    this.#ownsConversation = false;
    try {
      return change();
    } catch (error) {
      this.after.conversation = Object.assign(conversation, { head });
      for (const undo of this.#undo.reverse()) undo();
      throw error;
    }
  }

  /** As it now stands. Later changes may alter the object. */
  get conversation(): ConversationRow {
    return this.after.conversation;
  }

  message(id: string): MessageRow | undefined {
    return this.after.messages.get(id)?.row;
  }

  turn(id: string): TurnRow | undefined {
    return this.after.turns.get(id);
  }

  /** The messages that a turn's author is still writing for it. Needs `unfinished`. */
  streamingMessages(turn: TurnRow): MessageRow[] {
    return [...this.after.messages.values()]
      .map(({ row }) => row)
      .filter((row) => row.turnId === turn.id && row.author === turn.author && row.status === "streaming");
  }

  /** A driver's queued and running turns, oldest first. Needs `unfinished`. */
  unfinishedTurns(): TurnRow[] {
    return [...this.after.turns.values()]
      .filter((turn) => turn.author === "driver" && isUnfinished(turn))
      .sort((a, b) => a.ordinal - b.ordinal);
  }

  /** The driver's turn that a host holds: a running one, or a stopped one whose rest is still to come. Needs `unfinished`. */
  leasedTurn(): TurnRow | undefined {
    return [...this.after.turns.values()].find(({ author, leaseHolder }) => author === "driver" && leaseHolder);
  }

  lastWriteOf(producerId: string): number {
    return this.after.producers.get(producerId) ?? 0;
  }

  /** Counts a producer's write. False means that it was committed before, and must not be applied again. */
  advanceProducer({ id, n }: Producer): boolean {
    const last = this.lastWriteOf(id);
    if (n <= last) return false;
    if (n > last + 1) throw new RejoinError("conflict", `Producer "${id}" sent write ${n}, but ${last + 1} is next.`);
    if (last === 0) this.growth += WEIGHTS.producer;
    this.#set(this.after.producers, id, n);
    return true;
  }

  apply(op: Op, author: Author): void {
    if (op.type === "message.put") this.putMessage(op.message, author);
    else if (op.type === "message.append") this.#appendToMessage(op.id, op.text, author);
    else if (op.type === "message.delete") this.deleteMessage(op.id, author);
    else this.putTurn(op.turn, author);
    if (author === "writer") this.#attribute(op);
  }

  putMessage(patch: MessagePatch, author: Author): void {
    const known = this.after.messages.has(patch.id);
    const state = known ? this.#changeableMessage(patch.id, author) : this.#newMessage(patch, author);
    this.#setMessage(state, put(state, patch, this.#nextSeq(), this.now));
    this.#update({ updatedAt: this.now });
  }

  deleteMessage(id: string, author: Author): void {
    const state = this.#changeableMessage(id, author);
    this.#setMessage(state, tombstone(state, this.#nextSeq(), this.now));
    this.#update({ updatedAt: this.now, messageCount: this.conversation.messageCount - 1 });
    // An importer deletes only what turns out not to be in its transcript, which should leave no gap in the count.
    const { lastPromptIndex } = this.conversation;
    if (author === "importer" && state.row.promptIndex === lastPromptIndex) {
      this.#update({ lastPromptIndex: lastPromptIndex - 1 });
    }
  }

  putTurn(patch: TurnPatch & DriverTurnFields, author: Author): TurnRow {
    const old = this.turn(patch.id) ?? this.#newTurn(patch.id, author);
    assertAuthor(`Turn "${patch.id}"`, old, author);
    const { startedAt, completedAt, ...fields } = patch;
    const turn: TurnRow = { ...old, ...withoutUndefined(fields), seq: this.#nextSeq() };
    if (startedAt) turn.startedAt = new Date(startedAt);
    if (completedAt !== undefined) turn.completedAt = completedAt === null ? null : new Date(completedAt);
    else if (turn.status !== old.status) turn.completedAt = isUnfinished(turn) ? null : this.now;
    if (patch.status && patch.status !== "running") Object.assign(turn, { leaseHolder: null, leaseExpiresAt: null });
    if (patch.startsAfter !== undefined && turn.status === "running") this.#update({ latestTurnId: turn.id });
    this.#set(this.after.turns, turn.id, turn);
    this.#update({ updatedAt: this.now });
    return turn;
  }

  /** Takes or renews a turn's lease. Readers see no change. */
  lease(turn: TurnRow, leaseHolder: string, durationMs: number): void {
    const leaseExpiresAt = new Date(this.before.databaseNow.getTime() + durationMs);
    this.#set(this.after.turns, turn.id, { ...turn, leaseHolder, leaseExpiresAt });
  }

  /** Readers see no change. */
  noteTurn(id: string, fields: Partial<Pick<TurnRow, "clockOffsetMs" | "agentTurnId">>): void {
    this.#set(this.after.turns, id, { ...(this.turn(id) as TurnRow), ...withoutUndefined(fields) });
  }

  /** It is no activity, so the conversation keeps its place in the list. */
  markInherited(id: string, inherited: boolean): void {
    this.#set(this.after.turns, id, { ...(this.turn(id) as TurnRow), inherited, seq: this.#nextSeq() });
  }

  leaseHasLapsed({ leaseExpiresAt }: TurnRow): boolean {
    return leaseExpiresAt !== null && leaseExpiresAt <= this.before.databaseNow;
  }

  putConversation(fields: ConversationFields): void {
    this.#update({ ...withoutUndefined(fields), seq: this.#nextSeq() });
    this.#update(projectColumns(this.conversation.project));
  }

  /** Those that are left out keep their values. */
  chooseOptions(values: OptionValues): void {
    const options = { ...this.conversation.options, ...values };
    if (!isDeepStrictEqual(options, this.conversation.options ?? {})) this.putConversation({ options });
  }

  /** An imported conversation was active when its transcript says, and not when that was read. Readers see no change. */
  noteReading(fields: Pick<ConversationRow, "reading" | "createdAt" | "updatedAt">): void {
    this.#update(fields);
  }

  /** The row stays, so that its id is never used again, and its transcript is not imported again. */
  deleteConversation(): void {
    const place = { workspace: null, project: null, projectName: null, branch: null };
    this.#update({ ...place, deleted: true, trashedAt: null, title: "", endUser: null, messageCount: 0 });
  }

  #appendToMessage(id: string, text: string, author: Author): void {
    const state = this.#changeableMessage(id, author);
    this.#setMessage(state, append(state, text, this.#nextSeq(), this.now));
  }

  #setMessage(old: MessageState, changed: MessageState): void {
    this.growth += (changed.piece ?? changed.row).bytes - (old.piece ?? old.row).bytes;
    this.#set(this.after.messages, changed.row.id, changed);
  }

  /** Nobody may put words in another's mouth. An append leaves the row as it is, so it cannot change who is named. */
  #attribute(op: Op): void {
    const userId = this.#userId;
    if (op.type === "message.put" && (op.message.text !== undefined || op.message.data !== undefined)) {
      const state = this.after.messages.get(op.message.id) as MessageState;
      if (state.row.userId === userId) return;
      this.#set(this.after.messages, op.message.id, { ...state, row: { ...state.row, userId } });
    } else if (op.type === "message.append" && userId !== null) {
      if ((this.message(op.id)?.userId ?? userId) === userId) return;
      throw new RejoinError("forbidden", `Message "${op.id}" is another user's. Put its text first, to take it over.`);
    }
  }

  #changeableMessage(id: string, author: Author): MessageState {
    const state = this.after.messages.get(id);
    if (!state) throw new RejoinError("conflict", `There is no message "${id}".`);
    if (state.row.deleted)
      throw new RejoinError("conflict", `Message "${id}" was deleted; its id cannot be used again.`);
    assertAuthor(`Message "${id}"`, state.row, author);
    return state;
  }

  #newMessage({ id, role, kind = "text" }: MessagePatch, author: Author): MessageState {
    this.#assertNotReserved(id, author);
    if (!role) throw new RejoinError("invalid_query", `Message "${id}" is new, so it needs a role.`);
    const { id: conversationId, lastMessageOrdinal, lastPromptIndex, messageCount } = this.conversation;
    this.growth += WEIGHTS.message;
    const ordinal = lastMessageOrdinal + 1;
    const promptIndex = isPrompt({ role, kind }) ? lastPromptIndex + 1 : null;
    this.#update({
      lastMessageOrdinal: ordinal,
      lastPromptIndex: promptIndex ?? lastPromptIndex,
      messageCount: messageCount + 1,
    });
    // Spelled out: spreading several objects into one is slow, and an import makes thousands of these a second.
    const row: MessageRow = {
      conversationId,
      id,
      ordinal,
      promptIndex,
      author,
      userId: author === "writer" || (author === "driver" && promptIndex !== null) ? this.#userId : null,
      role,
      kind,
      seq: 0,
      deleted: false,
      turnId: null,
      text: "",
      data: null,
      length: 0,
      bytes: 0,
      status: "complete",
      createdAt: this.now,
      updatedAt: this.now,
    };
    return { row, whole: true, piece: null };
  }

  #newTurn(id: string, author: Author): TurnRow {
    this.#assertNotReserved(id, author);
    this.growth += WEIGHTS.turn;
    const ordinal = this.conversation.lastTurnOrdinal + 1;
    this.#update({ lastTurnOrdinal: ordinal });
    return {
      conversationId: this.conversation.id,
      id,
      ordinal,
      seq: 0,
      author,
      status: "running",
      held: false,
      promptId: null,
      startsAfter: null,
      delivered: false,
      host: null,
      clockOffsetMs: null,
      agentTurnId: null,
      steers: null,
      inherited: false,
      unprompted: false,
      model: null,
      context: null,
      cost: null,
      changes: null,
      changeDetails: null,
      limit: null,
      notBefore: null,
      usage: null,
      error: null,
      startedAt: this.now,
      completedAt: null,
      leaseHolder: null,
      leaseExpiresAt: null,
    };
  }

  #assertNotReserved(id: string, author: Author): void {
    const { sourceId, reading, agent } = this.conversation;
    if (author === "importer" || !(sourceId || reading || isCodingAgent(agent)) || !id.startsWith(IMPORTED_ID_PREFIX))
      return;
    throw new RejoinError("forbidden", `Here, ids that begin with "${IMPORTED_ID_PREFIX}" belong to the transcript.`);
  }

  #nextSeq(): number {
    // In place once the row is the changeset's own, since an append changes nothing else and `attempt` can put this back.
    if (this.after.conversation === this.before.conversation) this.#update({});
    return ++this.after.conversation.head;
  }

  #update(fields: Partial<ConversationRow>): void {
    // Copied once in an attempt, since the row from before it is what a failure goes back to.
    if (!this.#ownsConversation) this.after.conversation = { ...this.conversation };
    this.#ownsConversation = true;
    Object.assign(this.after.conversation, fields);
  }

  #set<Value>(rows: Map<string, Value>, id: string, value: Value): void {
    const old = rows.get(id);
    this.#undo.push(() => (old === undefined ? rows.delete(id) : rows.set(id, old)));
    rows.set(id, value);
  }
}

function assertAuthor(name: string, row: { author: Author }, author: Author): void {
  if (row.author === author) return;
  throw new RejoinError("forbidden", `${name} belongs to ${OWNERS[row.author]}.`);
}

function withoutUndefined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}
