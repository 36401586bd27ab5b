import { type Cancel, newId, RejoinError } from "@rejoin/protocol";
import type { ConversationFields, RevisionRow, Store, StoredTranscript } from "@rejoin/store";
import AsyncLock from "async-lock";
import { LRUCache } from "lru-cache";
import { lacksAncestor, Projection, type Subject } from "./projection.ts";
import { agentOf, chooseRevision, diskStateOf, lineageOf, shownRevision } from "./shown-revision.ts";
import type { FreshBytes } from "./stored-bytes.ts";
import type { IdOf } from "./transcript-ids.ts";

/** A reader's memory grows with its transcript, so those that are kept for the next append are bounded both ways. */
const MAX_KEPT_READERS = 64;
const MAX_KEPT_SOURCE_BYTES = 1024 ** 3;

/** Keeps each transcript's conversation up to date with its backup. */
export class Projections {
  readonly #store: Store;
  readonly #idOf: IdOf;
  readonly #lock = new AsyncLock({ maxPending: Number.POSITIVE_INFINITY });
  readonly #closed = new AbortController();
  readonly #kept = new LRUCache<string, Projection>({
    max: MAX_KEPT_READERS,
    maxSize: MAX_KEPT_SOURCE_BYTES,
    sizeCalculation: ({ bytesRead }) => Math.min(bytesRead + 1, MAX_KEPT_SOURCE_BYTES * 0.75),
  });

  constructor(store: Store, idOf: IdOf) {
    this.#store = store;
    this.#idOf = idOf;
  }

  readonly close: Cancel = () => this.#closed.abort(new RejoinError("upstream_failure", "The server is stopping."));

  /** With `isSettled`, the file has all been sent, so a fork that came before it may now be shown whole. */
  async catchUp(id: string, fresh?: FreshBytes, isSettled = false, visited = new Set([id])): Promise<void> {
    const stored = await this.#advance(id, fresh);
    if (!isSettled || !stored?.hasForks) return;
    for (const fork of await this.#store.transcripts.listForks(id)) {
      if (lacksAncestor(fork) && !visited.has(fork.id))
        await this.catchUp(fork.id, undefined, true, visited.add(fork.id));
    }
  }

  #advance(id: string, fresh?: FreshBytes): Promise<StoredTranscript | null> {
    return this.#lock.acquire(id, async () => {
      const kept = this.#kept.get(id);
      this.#kept.delete(id);
      const stored = await this.#store.transcripts.load(id);
      const shown = stored && !stored.conversation.deleted && shownRevision(stored);
      if (!shown) return null;

      const subject = await this.#subjectOf(stored, await chooseRevision(this.#store, stored, shown));
      const { conversation, transcript } = stored;
      const projection = kept?.canContinue(conversation, subject)
        ? kept
        : new Projection(this.#store, conversation, subject);
      const disk = diskStateOf(stored, subject.revision);
      const describe = (title: string): ConversationFields => ({ ...placeOf(subject.revision, title), disk });
      // Read after the revision's size, so that every turn which caused those bytes is among them.
      const drivenTurns = conversation.agent ? await this.#store.transcripts.listDrivenTurns(id) : [];
      const { signal } = this.#closed;
      await projection.advance(subject, { version: transcript.version, fresh, signal, describe, drivenTurns });
      this.#kept.set(id, projection);
      return stored;
    });
  }

  /** Gives the id of an archived conversation that shows the revision as it now is. */
  copy(id: string, number: number): Promise<string> {
    return this.#lock.acquire(`copy of ${id}`, async () => {
      const store = this.#store;
      const stored = await store.transcripts.load(id);
      const revision = stored?.revisions.find((one) => one.number === number);
      if (!stored || !revision) throw new RejoinError("not_found", `There is no revision ${number}.`);

      const earlier = revision.copyId && (await store.transcripts.findCopy(revision.copyId));
      const copy = earlier || { id: newId(), reading: null, agent: null, updatedAt: revision.beganAt };
      if (!earlier) {
        await store.createConversation(stored.conversation.ownerId, { id: copy.id });
        await store.transcripts.setCopy(revision.id, copy.id);
      }
      const subject = await this.#subjectOf(stored, revision);
      const describe = (title: string): ConversationFields => {
        const place = placeOf(revision, title);
        return { ...place, title: `${place.title} (revision ${number})`.trim(), archived: earlier ? undefined : true };
      };
      await new Projection(store, copy, subject).advance(subject, {
        version: 0,
        signal: this.#closed.signal,
        describe,
      });
      return copy.id;
    });
  }

  async #subjectOf(stored: StoredTranscript, revision: RevisionRow): Promise<Subject> {
    return { agent: agentOf(stored), revision, lineage: await lineageOf(this.#store, stored, revision, this.#idOf) };
  }
}

/** A project that git could not name is left as it was. */
function placeOf({ source }: RevisionRow, ownTitle: string): ConversationFields {
  const title = source?.title?.slice(0, 200) ?? ownTitle;
  return { title, workspace: source?.workspace, branch: source?.branch, project: source?.project ?? undefined };
}
