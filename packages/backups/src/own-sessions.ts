import { join, parse } from "node:path";
import { type Cancel, type Clock, type Root, repeat, TranscriptAgent } from "@rejoin/protocol";
import type { ConversationRow, Store } from "@rejoin/store";
import {
  type Environment,
  FORMATS,
  importQuietly,
  isWithin,
  probe,
  resolveRoot,
  type Vault,
} from "@rejoin/transcripts";

/** How soon it is noticed that such a session has been deleted, or has gone on in a terminal. */
const OWN_SESSIONS_CHECK_MS = 5 * 60_000;

interface OwnSessionsOptions {
  store: Store;
  vault: Vault;
  host: string;
  environment: Environment;
  clock: Clock;
  /** With their links resolved. */
  followedFolders(): Promise<string[]>;
  onError(error: unknown): void;
}

type Place = Root & { path: string; sessionId: string | null };

/** Backs up the sessions that Rejoin runs, in folders that nobody follows. It reads no other file there. */
export class OwnSessions {
  readonly #options: OwnSessionsOptions;
  readonly #closing = new AbortController();
  #stop: Cancel = () => {};
  #checking: Promise<void> = Promise.resolve();

  constructor(options: OwnSessionsOptions) {
    this.#options = options;
  }

  start(): void {
    const { store, host, clock, onError } = this.#options;
    const check = (isFirst = false): void => {
      this.#checking = this.#checking
        .then(() => store.transcripts.listDrivenOn(host))
        // One that has no file is looked for at each of its turns, and need not be every few minutes.
        .then((driven) => this.#backUp(driven.filter(({ sourceId }) => isFirst || sourceId)))
        .catch((error) => void (this.#closing.signal.aborted || onError(error)));
    };
    check(true);
    this.#stop = repeat(clock, OWN_SESSIONS_CHECK_MS, check);
  }

  /** Backs up one now. Its agent is about to write its file, or just has. */
  async refresh(conversationId: string): Promise<void> {
    const conversation = await this.#options.store.transcripts.findConversation(conversationId);
    if (conversation) await this.#backUp([conversation]);
  }

  close(): Promise<void> {
    this.#stop();
    this.#closing.abort();
    return this.#checking;
  }

  async #backUp(conversations: ConversationRow[]): Promise<void> {
    const { followedFolders } = this.#options;
    const { signal } = this.#closing;
    const followed = await followedFolders();
    const places: Place[] = [];
    for (const conversation of conversations) {
      signal.throwIfAborted();
      places.push(...(await this.#placesOf(conversation)).filter(({ dir }) => !followed.includes(dir)));
    }
    const withFolders = places.flatMap((place) => {
      const { agent, path, sessionId } = place;
      // Most agents keep a session's sidecars and subagents in a folder that is named after its file.
      const folder = sessionId && FORMATS[agent].sessions?.folderOf?.(path, sessionId);
      return [place, { ...place, path: folder || join(parse(path).dir, parse(path).name) }];
    });
    await importQuietly(withFolders, this.#options, signal);
  }

  /** Where it was seen, and if it is not known to be there, where its agent has it now. */
  async #placesOf({ id, agent: driver, sourceAgent, sessionId }: ConversationRow): Promise<Place[]> {
    const { store, host, environment } = this.#options;
    const { data: agent } = TranscriptAgent.safeParse(sourceAgent ?? driver);
    if (!agent) return [];
    const sightings = (await store.transcripts.load(id))?.sightings.filter((one) => one.host === host) ?? [];
    const seen = sightings.map(({ root, path }) => ({ agent, dir: root, path: join(root, path), sessionId }));
    if (!sessionId || sightings.some(({ present }) => present)) return seen;

    const { path } = await probe(agent, sessionId, environment);
    const root = path && FORMATS[agent].roots(environment).find((dir) => isWithin(path, dir));
    if (!root) return seen;
    const dir = await resolveRoot(root);
    return [...seen, { agent, dir, path: join(dir, path.slice(root.length)), sessionId }];
  }
}
