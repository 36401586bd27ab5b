import { isDeepStrictEqual } from "node:util";
import type { Problem } from "@rejoin/protocol";
import type { Changeset, ConversationFields, ConversationRow, Reading, Store } from "@rejoin/store";
import type { ReadOp } from "@rejoin/transcripts";
import { DrivenTurns } from "./driven-turns.ts";
import { basisOf, type Material } from "./material.ts";
import { MaterialReader } from "./material-reader.ts";
import { forRow, OpBatch, rowIdOf } from "./op-batch.ts";
import { outlineOf } from "./outline.ts";
import { type Dates, ReadingWriter } from "./reading-writer.ts";
import { refit } from "./refit.ts";
import { replacementId } from "./row-plan.ts";
import type { FreshBytes } from "./stored-bytes.ts";

/** The most that is read again after a restart. A reader's whole memory is stored this often. */
export const CHECKPOINT_BYTES = 4 * 1024 * 1024;

type Target = Pick<ConversationRow, "id" | "reading" | "agent">;

interface AdvanceOptions {
  version: number;
  fresh?: FreshBytes;
  /** It is given the transcript's own title. */
  describe(title: string): ConversationFields;
  driven?: DrivenTurns;
}

/** What one engine has saved, an older one may not load. */
const checkpointBasis = (basis: string): string => `${basis} on ${process.versions.v8}`;

/**
 * Writes the material into a conversation, and goes on as it grows.
 *
 * A reader gives the same ops for the same bytes, so the conversation records only how many it has had. After a
 * restart the reader is taken up from its last checkpoint, and those ops are passed over.
 */
export class Projection {
  readonly #writer: ReadingWriter;
  readonly #reader: MaterialReader;
  readonly #signal: AbortSignal;
  readonly #isDriven: boolean;
  readonly #batch = new OpBatch();
  #reading: Reading;

  static async open(store: Store, target: Target, material: Material, signal: AbortSignal): Promise<Projection> {
    const basis = basisOf(material);
    const saved = target.reading?.basis === basis ? await store.transcripts.findCheckpoint(target.id) : undefined;
    const fits = saved?.basis === checkpointBasis(basis) && saved.ops <= (target.reading?.ops ?? 0);
    const reader = new MaterialReader(store, material, signal, fits ? saved : undefined);
    return new Projection(store, target, material, signal, reader);
  }

  private constructor(store: Store, target: Target, material: Material, signal: AbortSignal, reader: MaterialReader) {
    const { id, reading, agent } = target;
    this.#writer = new ReadingWriter(store, id, reading);
    this.#reader = reader;
    this.#signal = signal;
    this.#isDriven = agent !== null;
    this.#reading = reading?.basis === basisOf(material) ? reading : firstReading(material, (reading?.round ?? 0) + 1);
  }

  get problems(): Problem[] {
    return this.#reader.problems;
  }

  get bytesRead(): number {
    return this.#reader.bytesRead;
  }

  /** False if the conversation is to show something else, or another process has moved it on. */
  canContinue({ reading }: ConversationRow, material: Material): boolean {
    return isDeepStrictEqual(reading, this.#writer.reading) && reading?.basis === basisOf(material);
  }

  /** Having thrown, a projection must not be used again. */
  async advance(
    material: Material,
    { fresh, describe, version, driven = new DrivenTurns([], false) }: AdvanceOptions,
  ): Promise<void> {
    const reader = this.#reader;
    const stored = this.#writer.reading;
    if (stored && stored.basis !== this.#reading.basis) await this.#refit(material, driven);

    for await (const ops of reader.read(material, fresh)) {
      for (const op of ops) {
        if (reader.opsRead <= this.#reading.ops || driven.cover(op)) continue;
        this.#batch.add(op);
        if (this.#batch.isFull) await this.#commit(describe);
      }
    }
    this.#reading = { ...this.#reading, version };
    await this.#commit(describe, material.revision.beganAt);
  }

  /** Call it after `advance`, unless much more is about to come. */
  async checkpointIfDue(): Promise<void> {
    if (this.#reader.unsavedBytes < CHECKPOINT_BYTES) return;
    const { store, conversationId } = this.#writer;
    const basis = checkpointBasis(this.#reading.basis);
    await store.transcripts.saveCheckpoint({ conversationId, basis, ...this.#reader.save() });
  }

  async #refit(material: Material, driven: DrivenTurns): Promise<void> {
    await refit({
      writer: this.#writer,
      reading: this.#reading,
      wanted: await outlineOf(this.#reader.read(material), (op) => driven.cover(op)),
      readAgain: () => new MaterialReader(this.#writer.store, material, this.#signal).read(material),
      isDriven: this.#isDriven,
    });
  }

  async #commit(describe: AdvanceOptions["describe"], undatedAt?: Date): Promise<void> {
    const { conversation, problems, opsRead } = this.#reader;
    const { firstTime, lastTime, movedTo } = conversation.facts;
    const { ops, bytes } = this.#batch.take();
    this.#reading = { ...this.#reading, movedTo, problems: structuredClone(problems), ops: opsRead };
    const dateOf = (time: string | null): Date | undefined => (time ? new Date(time) : undatedAt);
    const finish = (changeset: Changeset): Dates => {
      const { title, ...fields } = describe(conversation.title);
      const { agent, renamed, updatedAt } = changeset.conversation;
      // A driven session's first prompt can be a seed, and its folder is the one that its agent is started in.
      const wanted = agent ? { ...fields, workspace: undefined } : { ...fields, ...(!renamed && { title }) };
      const differs = ([name, value]: [string, unknown]): boolean =>
        value !== undefined && !isDeepStrictEqual(value, changeset.conversation[name as keyof ConversationFields]);
      if (Object.entries(wanted).some(differs)) changeset.putConversation(wanted);
      return agent ? { updatedAt } : { createdAt: dateOf(firstTime), updatedAt: dateOf(lastTime) };
    };
    await this.#writer.commit({ ops: await this.#addressed(ops), bytes }, this.#reading, finish);
  }

  /** Once a conversation has been refitted, a message's row can have another id, and a new message's id can be used up. */
  async #addressed(ops: ReadOp[]): Promise<ReadOp[]> {
    const { round } = this.#reading;
    if (round === 1 || ops.length === 0) return ops;
    const { store, conversationId } = this.#writer;
    const { rows } = store.transcripts;
    const aliases = await rows.findAliases(conversationId, ops.map(rowIdOf));
    const rowOf = (id: string): string => aliases.get(id) ?? id;
    const newIds = ops.filter(({ type, isNew }) => type === "message.put" && isNew).map(rowIdOf);
    const used = await rows.listUsedIds(conversationId, newIds.map(rowOf));
    const replaced = new Map(newIds.filter((id) => used.has(rowOf(id))).map((id) => [id, replacementId(id, round)]));
    await rows.saveAliases(conversationId, replaced);
    return ops.map((op) => forRow(op, replaced.get(rowIdOf(op)) ?? rowOf(rowIdOf(op))));
  }
}

function firstReading(material: Material, round: number): Reading {
  const { revision, overwritten, lineage } = material;
  return {
    basis: basisOf(material),
    round,
    revision: revision.number,
    overwritten: overwritten.map((part) => ({ number: part.revision.number, size: part.size })),
    ancestors: lineage.isWhole ? lineage.ancestors.map((ancestor) => ancestor.revision.id) : [],
    ops: 0,
    version: 0,
  };
}
