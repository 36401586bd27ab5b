import { type Cancel, type Clock, Listeners, type RouteInput, type RouteReply } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { BackupTimesRecorder } from "./backup-times.ts";
import type { Backups } from "./backups.ts";
import { WatchedFolders } from "./watched-folders.ts";

/** An importer that is at work reports twice a second, so one that is silent for this long has been stopped. */
export const SILENT_IMPORTER_MS = 10_000;

interface ImportersOptions {
  backups: Backups;
  store: Store;
  clock: Clock;
  onError(error: unknown): void;
}

type Report = RouteInput<"reportImport">;

/** What the hosts and each `rejoin import` have told this server of their work. */
export class Importers {
  /** The status has changed. */
  readonly changed = new Listeners();
  /** Some transcripts have begun or ceased to be followed. */
  readonly followingChanged = new Listeners();
  /** Those of `rejoin import --watch`. What a host follows is a setting. */
  readonly watched: WatchedFolders;
  readonly #options: ImportersOptions;
  readonly #times: BackupTimesRecorder;
  readonly #reports = new Map<string, { status: Report; cancelExpiry?: Cancel }>();

  constructor(options: ImportersOptions) {
    const { backups, store, clock } = options;
    this.#options = options;
    this.#times = new BackupTimesRecorder({
      ...options,
      settings: store.settings,
      onStored: () => this.changed.emit(),
    });
    this.watched = new WatchedFolders(clock, () => this.followingChanged.emit());
    for (const news of [backups.diskChanged, backups.losses.announced]) news.add(() => this.changed.emit());
  }

  /** Files are known by their machine's name, so two machines with one name would take each other's files for gone. */
  async claimName({ id, name }: RouteInput<"claimMachineName">): Promise<string> {
    const { hosts, settings } = this.#options.store;
    const known = await hosts.list();
    for (let number = 1; ; number++) {
      const candidate = number === 1 ? name : `${name}-${number}`;
      const holders = known.filter((host) => host.name === candidate && host.keyHash).map((host) => host.id);
      if (holders.length === 0) holders.push(await settings.initialize(`machine:${encodeURIComponent(candidate)}`, id));
      if (holders.includes(id)) return candidate;
    }
  }

  async saveFile(input: RouteInput<"saveFile">): Promise<Record<string, never>> {
    await this.#options.backups.saveFile(input);
    if (input.chunk?.size) this.#times.noteSave();
    return {};
  }

  async report({ checked, watching = [], ...status }: Report): Promise<Record<string, never>> {
    const { host, progress } = status;
    this.watched.note(host, watching);
    if (checked) this.#times.noteCheck(host);
    this.#reports.get(host)?.cancelExpiry?.();
    const expire = (): unknown => this.report({ ...status, progress: null });
    const cancelExpiry = progress ? this.#options.clock.after(SILENT_IMPORTER_MS, expire) : undefined;
    this.#reports.set(host, { status, cancelExpiry });
    this.changed.emit();
    return {};
  }

  /** It follows other folders now, so what it said of the old ones no longer holds. */
  forget(host: string): void {
    this.#reports.get(host)?.cancelExpiry?.();
    this.#reports.delete(host);
    this.changed.emit();
    this.followingChanged.emit();
  }

  async status(): Promise<Pick<RouteReply<"getImportStatus">, "importers" | "lastBackup" | "newlyLost">> {
    return {
      importers: [...this.#reports.values()].map(({ status }) => status),
      lastBackup: await this.#times.read(),
      newlyLost: await this.#options.backups.losses.countUnseen(),
    };
  }

  async acknowledgeLosses(): Promise<void> {
    await this.#options.store.transcripts.losses.markSeen();
    this.changed.emit();
  }

  close(): Promise<void> {
    this.watched.close();
    for (const { cancelExpiry } of this.#reports.values()) cancelExpiry?.();
    return this.#times.close();
  }
}
