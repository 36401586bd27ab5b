import {
  type Cancel,
  type Chunk,
  type Clock,
  type Conversation,
  type FileKey,
  type Listeners,
  RejoinError,
  type RouteInput,
  type RouteReply,
  type Transcript,
  TranscriptAgent,
} from "@rejoin/protocol";
import { type ConversationRow, coalesced, type Store, type StoredTranscript } from "@rejoin/store";
import { pack, resumeCommand, unpack } from "@rejoin/transcripts";
import { LossWatch } from "./loss-watch.ts";
import { agentOf, CURRENT_READERS, partsOf, shownOf } from "./material.ts";
import { planRestore } from "./plan-restore.ts";
import { Projections } from "./projections.ts";
import { type IdOf, type TranscriptIds, transcriptIds } from "./transcript-ids.ts";

/** A followed file arrives a line at a time. Its lines are gathered into chunks of this size, which compress well. */
const GATHERED_CHUNK_BYTES = 64 * 1024;

export interface BackupsOptions {
  store: Store;
  /** Whose conversations the transcripts become. */
  ownerId: string;
  clock: Clock;
  onError(error: unknown): void;
}

/** The server's side of an import: it keeps the bytes first, and then shows them. */
export class Backups {
  readonly losses: LossWatch;
  /** A conversation's history has left the disk, or has come back. */
  readonly diskChanged: Listeners;
  readonly problemsChanged: Listeners;
  readonly #options: BackupsOptions;
  readonly #store: Store;
  readonly #idOf: IdOf;
  readonly #derive: TranscriptIds["derive"];
  readonly #projections: Projections;
  readonly #stopPurging: Cancel;
  /** Removes the stored bytes of deleted transcripts. */
  readonly #purge = coalesced(() => this.#asChore(() => this.#store.transcripts.purgeDeleted()));
  #catchingUp: Promise<void> = Promise.resolve();
  #closed = false;

  static async open(options: BackupsOptions): Promise<Backups> {
    return new Backups(options, await transcriptIds(options.store));
  }

  private constructor(options: BackupsOptions, { idOf, derive }: TranscriptIds) {
    const { store } = options;
    this.#options = options;
    this.#store = store;
    this.#idOf = idOf;
    this.#derive = derive;
    this.#projections = new Projections(store, { idOf, derive });
    this.losses = new LossWatch(options);
    this.diskChanged = this.#projections.diskChanged;
    this.problemsChanged = this.#projections.problemsChanged;
    this.diskChanged.add(() => this.#closed || this.losses.suspect());
    this.#stopPurging = store.events.deleted.add(() => void this.#purge());
    // A crash can have come between a deletion and its purge.
    void this.#purge();
  }

  /** In the background, finishes what a crash left, and reads again what an earlier release's readers wrote. */
  start(): void {
    const { transcripts } = this.#store;
    this.losses.suspect();
    this.#catchingUp = this.#asChore(async () => {
      const outdated = (await transcripts.listReadOtherwise(CURRENT_READERS)).reverse();
      for (const { id } of [...(await transcripts.listBehind()), ...outdated]) {
        await this.#asChore(() => this.#projections.catchUp(id));
      }
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stopPurging();
    this.#projections.close();
    // Once closed, a purge only waits for the purge that is under way.
    await Promise.all([this.#purge(), this.#catchingUp, this.losses.close()]);
  }

  listKnownFiles(
    { after, ...root }: RouteInput<"listKnownFiles">,
    onlyHost?: string,
  ): Promise<RouteReply<"listKnownFiles">> {
    return this.#store.transcripts.listKnownFiles(root, after, onlyHost);
  }

  async listDigests({ file, endsOnly }: RouteInput<"listDigests">): Promise<RouteReply<"listDigests">> {
    return this.#store.transcripts.listDigests(await this.idOfFile(file), file.sidecar, endsOnly);
  }

  /** Answers once the bytes are stored and shown, which is what keeps an importer from running ahead. */
  async saveFile(input: RouteInput<"saveFile">): Promise<void> {
    const { file, source, held, sighting } = input;
    const id = await this.idOfFile(file);
    if (input.chunk && input.chunk.offset !== held)
      throw new RejoinError("invalid_query", "chunk.offset: must equal held");
    const bytes = input.chunk && (await unpack(input.chunk));
    const isSettled = Boolean(sighting?.fingerprint);
    const idOf = async (sourceId?: string | null): Promise<string | null> =>
      sourceId ? this.#idOf(file.agent, sourceId) : null;
    const { revisionId, outdated } = await this.#store.transcripts.save({
      ...input,
      id,
      ownerId: this.#options.ownerId,
      parentId: await idOf(source?.parentSourceId),
      baseId: await idOf(source?.base?.sourceId),
      chunk: bytes?.length ? ((await this.#joinToLastChunk(input, bytes)) ?? input.chunk) : undefined,
      now: new Date(this.#options.clock.now()),
      isFlushedLater: isSettled && !file.sidecar,
    });

    try {
      const fresh = bytes && { revisionId, offset: held, bytes };
      const chosenId = input.chosen ? revisionId : undefined;
      for (const one of outdated) await this.#projections.catchUp(one, { fresh, isSettled, chosenId });
    } catch (error) {
      // Trouble in showing a transcript must not stop the rest of it being backed up. Its last chunk reports it.
      if (isSettled) throw error;
      this.#options.onError(error);
    }
  }

  async markGone({ host, root, paths }: RouteInput<"markGone">): Promise<void> {
    for (const id of await this.#store.transcripts.markGone(host, root, paths)) await this.#projections.catchUp(id);
  }

  async readChunk({ file, revision, offset }: RouteInput<"readChunk">): Promise<Chunk> {
    const chunk = await this.#store.transcripts.findChunk(await this.idOfFile(file), file.sidecar, revision, offset);
    if (!chunk) throw new RejoinError("not_found", `Revision ${revision} has no byte ${offset}.`);
    return chunk;
  }

  async describe(anyId: string): Promise<Omit<Transcript, "restoreHost" | "restoreRoots" | "followed">> {
    const stored = await this.find(anyId);
    const { transcript, conversation, revisions, sightings } = stored;
    const { transcripts } = this.#store;
    const agent = agentOf(stored);
    const shown = shownOf(stored);
    const isOnDisk = sightings.some(({ present, revisionId }) => present && revisionId === shown?.revision.id);
    const folder = conversation.reading?.movedTo ?? conversation.workspace;
    const resumeIn = (dir: string | null): string | null =>
      transcript.sessionId && resumeCommand(agent, transcript.sessionId, dir);
    const parent = transcript.parentId ? (await transcripts.load(transcript.parentId))?.conversation : undefined;
    const relative = ({ id, title, sourceId }: ConversationRow): Transcript["subagents"][number] => ({
      id,
      title,
      sourceId: sourceId ?? "",
    });
    return {
      conversationId: conversation.id,
      agent,
      disk: conversation.disk ?? "gone",
      workspace: conversation.workspace,
      resumeCommand: resumeIn(folder),
      problems: (isOnDisk && conversation.reading?.problems) || [],
      usage: await transcripts.sumUsage(transcript.id),
      parent: parent && !parent.deleted ? relative(parent) : null,
      subagents: (await transcripts.listSubagents(transcript.id)).map(relative),
      revisions: revisions.map((one) => ({
        number: one.number,
        size: one.size,
        shown: Boolean(shown && partsOf(shown).some(({ revision }) => revision === one)),
        modifiedAt: one.modifiedAt.toISOString(),
        resumeCommand:
          (one.source?.workspace &&
            one.source.workspace !== conversation.workspace &&
            resumeIn(one.source.workspace)) ||
          undefined,
      })),
      places: sightings.map(({ host, root, path, present, revisionId }) => ({
        host,
        root,
        path,
        present,
        revision: revisions.find(({ id }) => id === revisionId)?.number,
      })),
    };
  }

  /** Unlike one that was imported, it can go on with another session. */
  isBegunHere(conversation: Conversation): boolean {
    return this.#ownIdOf(conversation) !== conversation.id;
  }

  /** For one that was begun here. Its backup, if it has one, becomes an archived conversation. */
  async setAside(conversation: Conversation): Promise<void> {
    const ownId = this.#ownIdOf(conversation);
    if (!ownId) return;
    await this.#store.transcripts.setAside(conversation.id, ownId);
    await this.#projections.catchUp(ownId);
  }

  async planRestore({ id, revision }: RouteInput<"planRestore">): Promise<RouteReply<"planRestore">> {
    return { files: await planRestore(this.#store, await this.find(id), revision, this.#idOf) };
  }

  async copyRevision({ id, revision }: RouteInput<"copyRevision">): Promise<string> {
    return this.#projections.copy((await this.find(id)).transcript.id, revision);
  }

  /** By its conversation's id, or by the agent's own. */
  async find(anyId: string): Promise<StoredTranscript> {
    const { transcripts } = this.#store;
    const id = await transcripts.findByAnyId(anyId);
    const stored = id ? await transcripts.load(id) : null;
    if (!stored?.conversation.sourceAgent)
      throw new RejoinError("not_found", `There is no backup of a transcript "${anyId}".`);
    return stored;
  }

  idOfFile({ agent, sourceId }: FileKey): Promise<string> {
    return this.#idOf(agent, sourceId);
  }

  async #joinToLastChunk({ file, revision, held }: RouteInput<"saveFile">, bytes: Buffer): Promise<Chunk | null> {
    const room = GATHERED_CHUNK_BYTES - bytes.length;
    if (held === 0 || room <= 0) return null;
    const last = await this.#store.transcripts.findChunk(
      await this.idOfFile(file),
      file.sidecar,
      revision,
      held - 1,
      room,
    );
    return last && pack(last.offset, Buffer.concat([await unpack(last), bytes]));
  }

  #ownIdOf({ source }: Conversation): string | null {
    return source && this.#derive(TranscriptAgent.parse(source.agent), source.sourceId);
  }

  async #asChore(chore: () => Promise<void>): Promise<void> {
    if (!this.#closed) await chore().catch((error) => this.#closed || this.#options.onError(error));
  }
}
