import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import {
  type Cancel,
  type Clock,
  type Conversation,
  Listeners,
  RejoinError,
  type RestoredFile,
  Root,
  type RouteInput,
  type RouteReply,
  routes,
  type Transcript,
  validate,
} from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import {
  agentRoots,
  type Environment,
  FORMATS,
  follow,
  resolveRoot,
  restore,
  restoreAll,
  type Vault,
  type VaultRoute,
} from "@rejoin/transcripts";
import pLimit from "p-limit";
import { BackupTimesRecorder } from "./backup-times.ts";
import type { Backups } from "./backups.ts";
import { OwnSessions } from "./own-sessions.ts";
import { WatchedFolders } from "./watched-folders.ts";

/** An importer that is at work reports twice a second, so one that is silent for this long has been stopped. */
export const SILENT_IMPORTER_MS = 10_000;

/** The setting is one list for every server on the database. A folder that a machine lacks is simply never found. */
const FOLLOWED_ROOTS = "followedRoots";

export interface ImportsOptions {
  backups: Backups;
  store: Store;
  /** Of the server's own machine. */
  host: string;
  environment: Environment;
  clock: Clock;
  onError(error: unknown): void;
}

type VaultHandlers = { [Name in VaultRoute]: (input: RouteInput<Name>) => Promise<RouteReply<Name>> };

/** The server's own machine's part: following the folders that the owner has agreed to, and restoring to them. */
export class Imports {
  /** The status has changed. */
  readonly changed = new Listeners();
  /** Some transcripts have begun or ceased to be followed. */
  readonly followingChanged = new Listeners();
  /** What an importer can ask, whether it is in this process or reaches it over HTTP. */
  readonly handlers: VaultHandlers;
  readonly #options: ImportsOptions;
  readonly #vault: Vault;
  readonly #times: BackupTimesRecorder;
  readonly #ownSessions: OwnSessions;
  readonly #watchedElsewhere: WatchedFolders;
  readonly #oneAtATime = pLimit(1);
  readonly #importers = new Map<string, { status: RouteInput<"reportImport">; cancelExpiry?: Cancel }>();
  #following: { stop: AbortController; done: Promise<void> } | null = null;

  constructor(options: ImportsOptions) {
    const { backups } = options;
    this.#options = options;
    this.#times = new BackupTimesRecorder({
      ...options,
      settings: options.store.settings,
      onStored: () => this.changed.emit(),
    });
    this.handlers = {
      listKnownFiles: (input) => backups.listKnownFiles(input),
      listDigests: (input) => backups.listDigests(input),
      saveFile: async (input) => {
        await backups.saveFile(input);
        if (input.chunk?.size) this.#times.noteSave();
        return {};
      },
      markGone: (input) => backups.markGone(input).then(() => ({})),
      reportImport: async (status) => {
        this.#watchedElsewhere.note(status.host, status.watching ?? []);
        return this.#report(status);
      },
      getTranscript: ({ id }) => this.#describe(id),
      planRestore: (input) => backups.planRestore(input),
      readChunk: (input) => backups.readChunk(input),
    };
    // What this server follows is known from its setting, which changes at once.
    const own: VaultHandlers = { ...this.handlers, reportImport: async (status) => this.#report(status) };
    this.#vault = {
      call: async (name, input) => own[name](validate(routes[name].input, input) as RouteInput<typeof name>),
    };
    this.#watchedElsewhere = new WatchedFolders(options.clock, () => this.followingChanged.emit());
    const followedFolders = (): Promise<string[]> => this.#followedFolders();
    this.#ownSessions = new OwnSessions({ ...options, vault: this.#vault, followedFolders });
    for (const news of [backups.diskChanged, backups.losses.announced]) news.add(() => this.changed.emit());
  }

  /** Reads only the folders that the owner has agreed to, and the sessions that Rejoin itself has run. */
  async start(): Promise<void> {
    this.#follow((await this.#followedRoots()) ?? []);
    this.#ownSessions.start();
  }

  async close(): Promise<void> {
    this.#following?.stop.abort();
    await Promise.all([this.#following?.done, this.#ownSessions.close()]);
    this.#watchedElsewhere.close();
    for (const { cancelExpiry } of this.#importers.values()) cancelExpiry?.();
    await this.#times.close();
  }

  async status(): Promise<Omit<RouteReply<"getImportStatus">, "unindexed">> {
    const followed = await this.#followedRoots();
    const keyOf = ({ agent, dir }: Root): string => `${agent} ${dir}`;
    const roots = new Map(
      [...agentRoots(this.#options.environment), ...(followed ?? [])].map((root) => [keyOf(root), root]),
    );
    return {
      asked: followed !== null,
      roots: [...roots]
        .filter(([, { dir }]) => isAbsolute(dir))
        .map(([key, root]) => ({
          ...root,
          exists: existsSync(root.dir),
          followed: Boolean(followed?.map(keyOf).includes(key)),
        })),
      importers: [...this.#importers.values()].map(({ status }) => status),
      lastBackup: await this.#times.read(),
      newlyLost: await this.#options.backups.losses.countUnseen(),
      isService: Boolean(this.#options.environment.env.REJOIN_SERVICE?.trim()),
    };
  }

  async followRoots(given: Root[]): Promise<void> {
    const roots = given.map(({ agent, dir }) => ({ agent, dir: this.#absolute(dir) }));
    await this.#options.store.settings.set(FOLLOWED_ROOTS, roots);
    this.#follow(roots);
    this.changed.emit();
    this.followingChanged.emit();
  }

  async acknowledgeLosses(): Promise<void> {
    await this.#options.store.transcripts.losses.markSeen();
    this.changed.emit();
  }

  /** A second request waits for the first, and then finds only what that could not restore. */
  restoreAll({ project }: RouteInput<"restoreAll">): Promise<RouteReply<"restoreAll">> {
    const machine = { ...this.#options, vault: this.#vault };
    return this.#oneAtATime(async () => restoreAll(await machine.backups.losses.list(project), machine));
  }

  /** What a restore or a repair needs in order to work below `root` on this machine. */
  machineFor(root?: string): ImportsOptions & { vault: Vault; root?: string } {
    return { ...this.#options, vault: this.#vault, root: root && this.#absolute(root) };
  }

  restore({ root, ...request }: RouteInput<"restoreTranscript">): Promise<RestoredFile[]> {
    const options = { ...this.machineFor(root), ...request };
    return restore(options).catch((error) => {
      // The owner can mend a full disk or a folder's permissions, if told.
      throw error instanceof RejoinError
        ? error
        : new RejoinError("conflict", `It could not be restored. ${error.message}`);
    });
  }

  refresh(conversationId: string): Promise<void> {
    return this.#ownSessions.refresh(conversationId);
  }

  isBegunHere(conversation: Conversation): boolean {
    return this.#options.backups.isBegunHere(conversation);
  }

  discard(conversationId: string): Promise<void> {
    return this.#options.store.transcripts.discard(conversationId);
  }

  setAside(conversation: Conversation): Promise<void> {
    return this.#options.backups.setAside(conversation);
  }

  async #followedFolders(): Promise<string[]> {
    return Promise.all(((await this.#followedRoots()) ?? []).map(({ dir }) => resolveRoot(dir)));
  }

  async #followedRoots(): Promise<Root[] | null> {
    const stored = await this.#options.store.settings.get(FOLLOWED_ROOTS);
    return stored === undefined ? null : Root.array().parse(stored);
  }

  #absolute(dir: string): string {
    const path = /^~($|[/\\])/.test(dir) ? join(this.#options.environment.home, dir.slice(1)) : dir;
    if (isAbsolute(path) && !path.includes("\0")) return path;
    throw new RejoinError("invalid_query", `"${dir}" is not a folder's full path.`);
  }

  #follow(roots: Root[]): void {
    const before = this.#following;
    before?.stop.abort();
    const stop = new AbortController();
    const run = async (): Promise<void> => {
      await before?.done;
      this.#importers.delete(this.#options.host);
      this.changed.emit();
      if (roots.length > 0) await follow(roots, { ...this.#options, vault: this.#vault, signal: stop.signal });
    };
    this.#following = { stop, done: run() };
  }

  #report({ checked, watching: _, ...status }: RouteInput<"reportImport">): Record<string, never> {
    const { host, progress } = status;
    if (checked) this.#times.noteCheck(host);
    this.#importers.get(host)?.cancelExpiry?.();
    const expire = (): unknown => this.#report({ ...status, progress: null });
    this.#importers.set(host, {
      status,
      cancelExpiry: progress ? this.#options.clock.after(SILENT_IMPORTER_MS, expire) : undefined,
    });
    this.changed.emit();
    return {};
  }

  async #describe(id: string): Promise<Transcript> {
    const { backups, store, host, environment } = this.#options;
    const transcript = await backups.describe(id);
    const agentsOwn = await Promise.all(FORMATS[transcript.agent].roots(environment).map(resolveRoot));
    // The agent looks in the first of its own roots, so a file from one of the others, such as an archive, goes there.
    const others = transcript.places.filter((place) => place.host === host && !agentsOwn.includes(place.root));
    const here = await this.#followedFolders();
    const isDriven = (await store.transcripts.findConversation(transcript.conversationId))?.host === host;
    const followed = transcript.places.some(
      (place) => (place.host === host && (isDriven || here.includes(place.root))) || this.#watchedElsewhere.has(place),
    );
    return {
      ...transcript,
      followed,
      restoreRoots: [...new Set([...others.map(({ root }) => root), ...agentsOwn.slice(0, 1)])],
    };
  }
}
