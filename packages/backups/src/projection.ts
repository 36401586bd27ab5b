import { isDeepStrictEqual } from "node:util";
import { type Op, RejoinError, type TranscriptAgent } from "@rejoin/protocol";
import type { ConversationFields, ConversationRow, Draft, Needs, Reading, RevisionRow, Store } from "@rejoin/store";
import { FORMATS, MISSING_BASE_NOTICE, READER_VERSION, TranscriptReader, turnIdOf } from "@rejoin/transcripts";
import { DrivenPeriods, type DrivenTurn } from "./driven-periods.ts";
import { OpBatch } from "./op-batch.ts";
import type { Lineage } from "./shown-revision.ts";
import { type FreshBytes, readStored } from "./stored-bytes.ts";

// A commit is kept short, because a live chat's next write waits for it.
const BATCH_ROWS = 500;
const BATCH_BYTES = 512 * 1024;

export interface Subject {
  agent: TranscriptAgent;
  revision: RevisionRow;
  lineage: Lineage;
}

interface AdvanceOptions {
  version: number;
  fresh?: FreshBytes;
  signal: AbortSignal;
  /** It is given the transcript's own title. */
  describe(title: string): ConversationFields;
  drivenTurns?: DrivenTurn[];
}

const INCOMPLETE = "incomplete";

/** Whether a conversation is still waiting for a transcript that its own continues. */
export const lacksAncestor = ({ reading }: ConversationRow): boolean => Boolean(reading?.basis.includes(INCOMPLETE));

function basisOf({ revision, lineage }: Subject): string {
  const inherited = lineage.ancestors.map((ancestor) => `${ancestor.revision.id}:${ancestor.bytes}`);
  return [`reader ${READER_VERSION}`, ...(lineage.isWhole ? [] : [INCOMPLETE]), ...inherited, revision.id].join(" ");
}

/**
 * Writes one revision into a conversation, and goes on as the revision grows.
 *
 * A reader gives the same ops for the same bytes, so the conversation records only how many it has had. After a
 * restart the revision is read again from its start, and that many are passed over.
 */
export class Projection {
  /** How much of the revision has been read. */
  bytesRead = 0;
  readonly #store: Store;
  readonly #conversationId: string;
  readonly #reader: TranscriptReader;
  /** As the conversation's row has it. */
  #stored: Reading | null;
  #reading: Reading;
  #opsRead = 0;
  #batch = new OpBatch();
  #hasBegun = false;

  constructor(
    store: Store,
    conversation: Pick<ConversationRow, "id" | "reading" | "agent" | "updatedAt">,
    subject: Subject,
  ) {
    const { reading } = conversation;
    const { agent, revision, lineage } = subject;
    const ancestors = lineage.isWhole ? lineage.ancestors.map((ancestor) => ancestor.revision.id) : [];
    const basis = basisOf(subject);
    this.#store = store;
    this.#conversationId = conversation.id;
    this.#stored = reading;
    this.#reading =
      reading?.basis === basis
        ? reading
        : {
            basis,
            epoch: (reading?.epoch ?? 0) + 1,
            revision: revision.number,
            ancestors,
            hasSubstance: false,
            ops: 0,
            version: 0,
            // Written afresh, the transcript's rows would all come after the driver's. So they stay as they are.
            ...(reading && conversation.agent && { keptUntil: conversation.updatedAt.getTime() }),
          };
    this.#reader = new TranscriptReader(FORMATS[agent], {
      defaultTime: revision.beganAt.getTime(),
      isSubagent: Boolean(revision.source?.parentSourceId),
    });
  }

  /** False if the conversation is to show something else, or another process has moved it on. */
  canContinue({ reading }: ConversationRow, subject: Subject): boolean {
    return isDeepStrictEqual(reading, this.#stored) && reading?.basis === basisOf(subject);
  }

  /** Having thrown, a projection must not be used again. */
  async advance({ revision, lineage }: Subject, options: AdvanceOptions): Promise<void> {
    const { fresh, signal, describe, version, drivenTurns = [] } = options;
    const { keptUntil } = this.#reading;
    const driven = new DrivenPeriods(drivenTurns, keptUntil);
    const read = async (bytes: Buffer): Promise<void> => {
      signal.throwIfAborted();
      for (const op of this.#reader.push(bytes)) {
        if (++this.#opsRead <= this.#reading.ops) continue;
        if (driven.covers(op)) this.#batch.skip();
        else this.#batch.add(op, this.#reading.epoch > 1);
        if (this.#batch.size >= BATCH_ROWS || this.#batch.bytes >= BATCH_BYTES) await this.#commit(describe);
      }
    };

    if (!this.#hasBegun) {
      this.#hasBegun = true;
      if (this.#reading.ops === 0 && this.#reading.epoch > 1 && !keptUntil) await this.#clear();
      if (!lineage.isWhole) this.#reader.conversation.notice(MISSING_BASE_NOTICE);
      for (const ancestor of lineage.ancestors) {
        this.#reader.beginFile("inherited");
        for await (const bytes of readStored(this.#store, ancestor.revision, { to: ancestor.bytes })) await read(bytes);
      }
      this.#reader.beginFile("current");
    }
    for await (const bytes of readStored(this.#store, revision, { from: this.bytesRead, fresh })) {
      await read(bytes);
      this.bytesRead += bytes.length;
    }
    this.#reading = { ...this.#reading, version };
    await this.#commit(describe, revision.beganAt);
  }

  async #commit(describe: (title: string) => ConversationFields, undatedAt?: Date): Promise<void> {
    const { ops, needs, bytes, count } = this.#batch;
    const { title, facts } = this.#reader.conversation;
    const { firstTime, lastTime, hasSubstance, movedTo } = facts;
    this.#batch = new OpBatch();
    this.#reading = {
      ...this.#reading,
      hasSubstance,
      movedTo,
      problems: this.#reader.problems,
      ops: this.#reading.ops + count,
    };
    await this.#mutate({ ops, needs, bytes }, (draft) => {
      const { title: newTitle, ...fields } = describe(title);
      const { agent, renamed, updatedAt } = draft.conversation;
      // A driven session's first prompt can be a seed, and its folder is the one that its agent is started in.
      const wanted = agent ? { ...fields, workspace: undefined } : { ...fields, ...(!renamed && { title: newTitle }) };
      const differs = ([name, value]: [string, unknown]): boolean =>
        value !== undefined && !isDeepStrictEqual(value, draft.conversation[name as keyof ConversationFields]);
      if (Object.entries(wanted).some(differs)) draft.putConversation(wanted);
      if (agent) return { updatedAt };
      const dateOf = (time: string | null): Date | undefined => (time ? new Date(time) : undatedAt);
      return { createdAt: dateOf(firstTime), updatedAt: dateOf(lastTime) };
    });
  }

  /** Takes away what an earlier basis showed. A crash on the way leaves `ops` at zero, and it is taken up again. */
  async #clear(): Promise<void> {
    const { transcripts } = this.#store;
    for (let before = Number.MAX_SAFE_INTEGER; ; ) {
      const rows = await transcripts.listImportedMessages(this.#conversationId, before, BATCH_ROWS);
      const ids = rows.map(({ id }) => id);
      await this.#mutate({
        ops: ids.map((id) => ({ type: "message.delete", id })),
        needs: { messageSizes: ids },
        bytes: 0,
      });
      if (rows.length < BATCH_ROWS) break;
      before = rows.at(-1)?.ordinal ?? 0;
    }
    // A turn cannot be deleted. One that has no messages and no usage is shown nowhere, and may be overwritten later.
    const { cutoffs } = await this.#store.getWatermark({ conversationId: this.#conversationId, userId: null });
    for (let first = 1; first <= cutoffs.turns; first += BATCH_ROWS) {
      const ids = Array.from({ length: BATCH_ROWS }, (_, index) => turnIdOf(first + index));
      await this.#store.mutate({
        conversationId: this.#conversationId,
        userId: null,
        bulk: true,
        needs: { turns: ids },
        apply(draft) {
          for (const id of ids.filter((one) => draft.turn(one)?.author === "importer")) {
            draft.putTurn(
              {
                id,
                status: "cancelled",
                completedAt: draft.turn(id)?.startedAt.toISOString(),
                usage: null,
                error: null,
              },
              "importer",
            );
          }
        },
      });
    }
  }

  /** Applies ops and moves the conversation's reading, in one commit. */
  async #mutate(
    { ops, needs, bytes }: { ops: Op[]; needs: Needs; bytes: number },
    finish?: (draft: Draft) => { createdAt?: Date; updatedAt?: Date },
  ): Promise<void> {
    const expected = this.#stored;
    const reading = this.#reading;
    await this.#store.mutate({
      conversationId: this.#conversationId,
      userId: null,
      bulk: true,
      needs,
      bytes,
      apply(draft) {
        const before = { ...draft.conversation };
        if (!isDeepStrictEqual(before.reading, expected)) {
          throw new RejoinError("conflict", "Another server is writing this transcript's conversation.");
        }
        // A row that the driver had already was never written, so there is none to delete.
        for (const op of ops) if (op.type !== "message.delete" || draft.message(op.id)) draft.apply(op, "importer");
        const { createdAt = before.createdAt, updatedAt = before.updatedAt } = finish?.(draft) ?? {};
        draft.noteReading({ reading, createdAt, updatedAt });
      },
    });
    this.#stored = reading;
  }
}
