import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import {
  type Cancel,
  type Clock,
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
import type { Settings } from "@rejoin/store";
import {
  agentRoots,
  type Environment,
  FORMATS,
  follow,
  Importer,
  resolveRoot,
  restore,
  type Vault,
  type VaultRoute,
} from "@rejoin/transcripts";
import { BackupTimesRecorder } from "./backup-times.ts";
import type { Backups } from "./backups.ts";

/** An importer that is at work reports twice a second, so one that is silent for this long has been stopped. */
export const SILENT_IMPORTER_MS = 10_000;

/** The setting is one list for every server on the database. A folder that a machine lacks is simply never found. */
const FOLLOWED_ROOTS = "followedRoots";

export interface ImportsOptions {
  backups: Backups;
  settings: Settings;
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
  /** What an importer can ask, whether it is in this process or reaches it over HTTP. */
  readonly handlers: VaultHandlers;
  readonly #options: ImportsOptions;
  readonly #vault: Vault;
  readonly #times: BackupTimesRecorder;
  readonly #importers = new Map<string, { status: RouteInput<"reportImport">; cancelExpiry?: Cancel }>();
  #following: { stop: AbortController; done: Promise<void> } | null = null;

  constructor(options: ImportsOptions) {
    const { backups } = options;
    this.#options = options;
    this.#times = new BackupTimesRecorder({ ...options, onStored: () => this.changed.emit() });
    this.handlers = {
      listKnownFiles: (input) => backups.listKnownFiles(input),
      listDigests: (input) => backups.listDigests(input),
      saveFile: async (input) => {
        await backups.saveFile(input);
        if (input.chunk?.size) this.#times.noteSave();
        return {};
      },
      markGone: (input) => backups.markGone(input).then(() => ({})),
      reportImport: async (status) => this.#report(status),
      getTranscript: ({ id }) => this.#describe(id),
      planRestore: (input) => backups.planRestore(input),
      readChunk: (input) => backups.readChunk(input),
    };
    this.#vault = {
      call: async (name, input) => this.handlers[name](validate(routes[name].input, input) as RouteInput<typeof name>),
    };
  }

  /** Reads nothing unless the owner has agreed to it. */
  async start(): Promise<void> {
    this.#follow((await this.#followedRoots()) ?? []);
  }

  async close(): Promise<void> {
    this.#following?.stop.abort();
    await this.#following?.done;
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
      isService: Boolean(this.#options.environment.env.REJOIN_SERVICE?.trim()),
    };
  }

  async followRoots(given: Root[]): Promise<void> {
    const roots = given.map(({ agent, dir }) => ({ agent, dir: this.#absolute(dir) }));
    await this.#options.settings.set(FOLLOWED_ROOTS, roots);
    this.#follow(roots);
    this.changed.emit();
  }

  restore({ root, ...request }: RouteInput<"restoreTranscript">): Promise<RestoredFile[]> {
    const options = { ...this.#options, ...request, vault: this.#vault, root: root && this.#absolute(root) };
    return restore(options).catch((error) => {
      // The owner can mend a full disk or a folder's permissions, if told.
      throw error instanceof RejoinError
        ? error
        : new RejoinError("conflict", `It could not be restored. ${error.message}`);
    });
  }

  /** Backs up one transcript now, if it is in a folder that nobody follows. Its agent is about to write it, or just has. */
  async refresh(conversationId: string): Promise<void> {
    const { backups, host } = this.#options;
    const sighted = await backups.findPlace(conversationId, host);
    if (!sighted) return;
    const followed = await Promise.all(((await this.#followedRoots()) ?? []).map(({ dir }) => resolveRoot(dir)));
    if (followed.includes(sighted.dir)) return;
    // It says nothing of itself, which would take the place of the follower's status.
    const call: Vault["call"] = (name, input) =>
      name === "reportImport" ? Promise.resolve({} as never) : this.#vault.call(name, input);
    const importer = new Importer({ ...this.#options, vault: { call } });
    const roots = await importer.open([sighted]);
    await importer.import(roots.map((root) => ({ root, path: join(sighted.dir, sighted.path) })));
  }

  async #followedRoots(): Promise<Root[] | null> {
    const stored = await this.#options.settings.get(FOLLOWED_ROOTS);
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

  #report({ checked, ...status }: RouteInput<"reportImport">): Record<string, never> {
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
    const { backups, host, environment } = this.#options;
    const transcript = await backups.describe(id);
    const agentsOwn = await Promise.all(FORMATS[transcript.agent].roots(environment).map(resolveRoot));
    // The agent looks in the first of its own roots, so a file from one of the others, such as an archive, goes there.
    const others = transcript.places.filter((place) => place.host === host && !agentsOwn.includes(place.root));
    return { ...transcript, restoreRoots: [...new Set([...others.map(({ root }) => root), ...agentsOwn.slice(0, 1)])] };
  }
}
