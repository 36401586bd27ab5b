import { isDeepStrictEqual } from "node:util";
import { type Cancel, Listeners, newId, RejoinError } from "@rejoin/protocol";
import type { ConversationFields, Store, StoredTranscript } from "@rejoin/store";
import AsyncLock from "async-lock";
import { LRUCache } from "lru-cache";
import { markCopiedTurns } from "./copied-turns.ts";
import { DrivenTurns } from "./driven-turns.ts";
import { agentOf, alone, firstOf, INCOMPLETE, materialOf, type Shown, shownOf } from "./material.ts";
import { MaterialReader } from "./material-reader.ts";
import { Projection } from "./projection.ts";
import { chooseShown, diskStateOf, type Read } from "./shown-revision.ts";
import type { FreshBytes } from "./stored-bytes.ts";
import type { IdOf, TranscriptIds } from "./transcript-ids.ts";

/** A reader's memory grows with its transcript, so those that are kept for the next append are bounded both ways. */
const MAX_KEPT_READERS = 64;
const MAX_KEPT_SOURCE_BYTES = 1024 ** 3;

/** What has just happened to a transcript. */
interface News {
  fresh?: FreshBytes;
  /** The file has all been sent, so a fork that came before it may now be shown whole. */
  isSettled?: boolean;
  /** The owner has restored this revision by its number. */
  chosenId?: number;
}

/** Keeps each transcript's conversation up to date with its backup. */
export class Projections {
  /** A conversation's history has left the disk, or has come back. */
  readonly diskChanged = new Listeners();
  /** Damage has been found in a file, or has gone. The conversation's record does not show that. */
  readonly problemsChanged = new Listeners();
  readonly #store: Store;
  readonly #idOf: IdOf;
  readonly #derive: TranscriptIds["derive"];
  readonly #lock = new AsyncLock({ maxPending: Number.POSITIVE_INFINITY });
  readonly #closed = new AbortController();
  readonly #kept = new LRUCache<string, Projection>({
    max: MAX_KEPT_READERS,
    maxSize: MAX_KEPT_SOURCE_BYTES,
    sizeCalculation: ({ bytesRead }) => Math.min(bytesRead + 1, MAX_KEPT_SOURCE_BYTES * 0.75),
  });

  constructor(store: Store, { idOf, derive }: TranscriptIds) {
    this.#store = store;
    this.#idOf = idOf;
    this.#derive = derive;
  }

  readonly close: Cancel = () => this.#closed.abort(new RejoinError("upstream_failure", "The server is stopping."));

  async catchUp(id: string, news: News = {}, visited = new Set([id])): Promise<void> {
    const stored = await this.#advance(id, news);
    if (stored) await this.#countCopiesOnce(stored);
    if (!news.isSettled || !stored?.hasForks) return;
    for (const fork of await this.#store.transcripts.listForks(id)) {
      if (fork.reading?.basis.includes(INCOMPLETE) && !visited.has(fork.id))
        await this.catchUp(fork.id, { isSettled: true }, visited.add(fork.id));
    }
  }

  async #countCopiesOnce(stored: StoredTranscript): Promise<void> {
    const { id, parentId } = stored.transcript;
    if (agentOf(stored) !== "claude" || parentId || stored.sightings.some(({ partial }) => partial)) return;
    const others = await this.#store.transcripts.listOverlapping(id);
    if (others.length > 0)
      await this.#lock.acquire("copied turns", () => markCopiedTurns(this.#store, [id, ...others]));
  }

  #advance(id: string, { fresh, chosenId }: News): Promise<StoredTranscript | null> {
    return this.#lock.acquire(id, async () => {
      const store = this.#store;
      const { signal } = this.#closed;
      const kept = this.#kept.get(id);
      this.#kept.delete(id);
      const stored = await store.transcripts.load(id);
      // One that was recovered from a damaged database has no agent until its file is imported again.
      const shown = stored?.conversation.sourceAgent && !stored.conversation.deleted && shownOf(stored);
      if (!shown || (await this.#followsParentOut(stored)) || (await this.#isClearedAway(stored, shown))) return null;

      const chosen = await chooseShown(stored, shown, this.#readerOf(stored), chosenId);
      const material = await materialOf(store, stored, chosen, this.#idOf);
      const { conversation, transcript, sightings } = stored;
      const projection = kept?.canContinue(conversation, material)
        ? kept
        : await Projection.open(store, conversation, material, signal);
      const disk = diskStateOf(stored, material);
      const describe = (title: string): ConversationFields => ({ ...placeOf(material, title), disk });
      // Read after the revision's size, so that every turn which caused those bytes is among them.
      const drivenTurns = conversation.agent ? await store.transcripts.listDrivenTurns(id) : [];
      const driven = new DrivenTurns(drivenTurns, conversation.forkedFrom !== null);
      await projection.advance(material, { version: transcript.version, fresh, describe, driven });
      if (!sightings.some(({ partial }) => partial)) await projection.checkpointIfDue();
      this.#kept.set(id, projection);

      if (disk === "present" && transcript.lossTold) await store.transcripts.losses.forget(id);
      if (disk !== (conversation.disk ?? "present")) this.diskChanged.emit();
      if (!isDeepStrictEqual(projection.problems, conversation.reading?.problems ?? [])) this.problemsChanged.emit();
      return stored;
    });
  }

  /**
   * Some agents clear away a session that they never answered, and another does just as well. If Rejoin began it, and
   * so has its prompts, that is no loss, and the backup is dropped too.
   */
  async #isClearedAway(stored: StoredTranscript, shown: Shown): Promise<boolean> {
    const { id, agent, sourceId } = stored.conversation;
    if (!agent || diskStateOf(stored, shown) !== "gone" || id === this.#derive(agentOf(stored), sourceId ?? ""))
      return false;
    for await (const ops of this.#readerOf(stored)(shown)) {
      for (const op of ops) if (op.type === "message.put" && op.message.role === "assistant") return false;
    }
    await this.#store.transcripts.discard(id);
    await this.#store.mutate({
      conversationId: id,
      userId: null,
      needs: {},
      apply: (changeset) => changeset.putConversation({}),
    });
    return true;
  }

  /** A subagent that begins after its parent has been deleted is deleted too, and never shown. It follows one to the trash. */
  async #followsParentOut({ conversation, transcript }: StoredTranscript): Promise<boolean> {
    if (conversation.reading || !transcript.parentId) return false;
    await this.#store.trash.followParent(conversation.id);
    if (!(await this.#store.transcripts.isDeleted(transcript.parentId))) return false;
    await this.#store.deleteConversation({ conversationId: conversation.id, userId: null });
    return true;
  }

  #readerOf(stored: StoredTranscript): Read {
    const [store, idOf, { signal }] = [this.#store, this.#idOf, this.#closed];
    return async function* (shown) {
      const material = await materialOf(store, stored, shown, idOf);
      yield* new MaterialReader(store, material, signal).read(material);
    };
  }

  /** Gives the id of an archived conversation that shows the revision as it now is. */
  copy(id: string, number: number): Promise<string> {
    return this.#lock.acquire(`copy of ${id}`, async () => {
      const store = this.#store;
      const stored = await store.transcripts.load(id);
      const revision = stored?.revisions.find((one) => one.number === number);
      if (!stored || !revision) throw new RejoinError("not_found", `There is no revision ${number}.`);

      const earlier = revision.copyId && (await store.findConversationRow(revision.copyId));
      const copy = earlier || { id: newId(), reading: null, agent: null };
      if (!earlier) {
        await store.createConversation(stored.conversation.ownerId, { id: copy.id });
        await store.transcripts.setCopy(revision.id, copy.id);
      }
      const material = await materialOf(store, stored, alone(revision), this.#idOf);
      const describe = (title: string): ConversationFields => {
        const place = placeOf(material, title);
        return { ...place, title: `${place.title} (copy ${number})`.trim(), archived: earlier ? undefined : true };
      };
      const projection = await Projection.open(store, copy, material, this.#closed.signal);
      await projection.advance(material, { version: 0, describe });
      return copy.id;
    });
  }
}

/** A project that git could not name is left as it was. */
function placeOf(shown: Shown, ownTitle: string): ConversationFields {
  const { source } = firstOf(shown);
  const title = (shown.revision.source?.title ?? source?.title)?.slice(0, 200) ?? ownTitle;
  return { title, workspace: source?.workspace, branch: source?.branch, project: source?.project ?? undefined };
}
