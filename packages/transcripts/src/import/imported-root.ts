import { dirname, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Clock, FileKey, Project, Root, Source } from "@rejoin/protocol";
import type { BackupApi } from "../backup-api.ts";
import { pathsByRequest } from "../chunks.ts";
import { readHeader } from "../disk/read-header.ts";
import { type FileState, fingerprintOf, plainPathOf } from "../disk/source-file.ts";
import { isWithin, type Listing, withSlashes } from "../disk/walk.ts";
import type { Format, Header } from "../formats/format.ts";
import { FORMATS } from "../formats/index.ts";
import type { ProjectResolver } from "../project/project-resolver.ts";
import type { Opened } from "../storage/storage.ts";

/** A growing file is compared whole only once it has been still for this long, so following it costs what it adds. */
export const QUIET_MS = 30_000;
const ALWAYS_COMPARED_BYTES = 2 * 1024 * 1024;
const MAX_NAME_LENGTH = 4096;

const clipped = (text: string | null | undefined): string | null => text?.slice(0, MAX_NAME_LENGTH) || null;

export interface ImportContext {
  backupApi: BackupApi;
  projects: ProjectResolver;
  host: string;
  clock: Clock;
  isWatching: boolean;
}

export type Outcome =
  | { type: "imported" | "unchanged" | "deleted" }
  | { type: "skipped"; reason: string }
  /** It continues another file, which had better go first. */
  | { type: "deferred" };

interface KnownFile {
  key: FileKey;
  /** Whether the server takes it to be on this machine's disk. */
  present: boolean;
  /** The state of the file in which `outcome` stands. */
  fingerprint: string | null;
  outcome: Outcome;
  /** As this process last sent it. */
  sent?: { stats: FileState; revision: number };
  /**
   * As an earlier process last sent it. Only an importer that goes on watching trusts this, since it compares it whole
   * later.
   */
  recalled?: { size: number; revision: number };
}

/** One root, what the server knows of the files in it, and how each is brought up to date. Paths are absolute. */
export class ImportedRoot {
  readonly root: Root;
  readonly format: Format;
  readonly #context: ImportContext;
  readonly #known = new Map<string, KnownFile>();
  /** A file with no signature can grow into a session, so this holds only while it stays as it is. */
  readonly #skipped = new Map<string, { fingerprint: string; outcome: Outcome }>();

  /** `root.dir` has had its links resolved. */
  static async open(root: Root, context: ImportContext): Promise<ImportedRoot> {
    const opened = new ImportedRoot(root, context);
    await opened.#recall();
    return opened;
  }

  private constructor(root: Root, context: ImportContext) {
    this.root = root;
    this.format = FORMATS[root.agent];
    this.#context = context;
  }

  get isKnown(): boolean {
    return this.#known.size > 0;
  }

  hasMet(path: string): boolean {
    return this.#known.has(path) || this.#skipped.has(path);
  }

  /** The outcome for a file that need not be opened, or null if it must be. */
  settled(path: string, stats: FileState): Outcome | null {
    const fingerprint = fingerprintOf(stats);
    const known = this.#known.get(path);
    const skipped = this.#skipped.get(path);
    const isHeld = known?.fingerprint === fingerprint;
    if (skipped?.fingerprint === fingerprint) return isHeld || !this.ownerOf(path) ? skipped.outcome : null;
    // A sidecar with a transcript's name is read again, for the reason why it is not one.
    if (isHeld) return known.key.sidecar && this.format.storage.isTranscript(path) ? null : known.outcome;
    const isGrowing = this.#context.clock.now() - stats.mtimeMs < QUIET_MS;
    return isGrowing && known?.sent && fingerprintOf(known.sent.stats) === fingerprint ? known.outcome : null;
  }

  /** The transcript that a file is a sidecar of. */
  ownerOf(
    path: string,
    isTranscript = (owner: string) => this.#known.get(owner)?.key.sidecar === null,
  ): string | undefined {
    return this.format
      .ownersOf?.(withSlashes(path))
      .map((owner) => join(owner))
      .find((owner) => isWithin(owner, this.root.dir) && isTranscript(owner));
  }

  async importTranscript(path: string, mayDefer: boolean, onSent: (bytes: number) => void): Promise<Outcome> {
    return this.format.storage.open(path, async (file) => {
      const known = this.#known.get(path);
      const found = await readHeader(file, path, this.format, known?.key.sourceId);
      // Whatever has taken a transcript's place is its next revision, even if that is nothing at all.
      if (!found.header && known?.key.sidecar === null) return this.#send(path, file, known.key, undefined, onSent);
      if (!found.header) {
        const outcome = { type: "skipped", reason: found.reason } as const;
        this.#skipped.set(path, { fingerprint: fingerprintOf(file.stats), outcome });
        return outcome;
      }
      if (found.header.base && mayDefer) return { type: "deferred" };

      // The backup matters more than the project, so it goes ahead whatever git says.
      const [project] = await Promise.allSettled([this.#context.projects.resolve(found.header.workspace)]);
      const source = await this.#describe(path, found.header, project.status === "fulfilled" ? project.value : null);
      const key = { agent: this.root.agent, sourceId: found.header.sourceId, sidecar: null };
      const outcome = await this.#send(path, file, key, source, onSent);
      if (project.status === "fulfilled") return outcome;
      throw new Error(`It is backed up, but its project could not be found. ${project.reason.message}`);
    });
  }

  /** One that belongs to no transcript is left alone. */
  async importSidecar(path: string, onSent: (bytes: number) => void): Promise<void> {
    const owner = this.ownerOf(path);
    const ownerKey = owner && this.#known.get(owner)?.key;
    if (!ownerKey) return;
    // It may give its owner a title, which the next listing then sends.
    if (await this.#titleOf(owner)) Object.assign(this.#known.get(owner) ?? {}, { fingerprint: null, sent: undefined });
    const key = { ...ownerKey, sidecar: withSlashes(relative(dirname(owner), path)) };
    await this.format.storage.open(path, (file) => this.#send(path, file, key, undefined, onSent));
  }

  /** The files that the server takes to be at or below a path. Ask before listing it, or a new file could seem gone. */
  expectedAt(path: string): string[] {
    if (this.#known.get(path)?.present) return [path];
    return [...this.#known].flatMap(([file, { present }]) => (present && isWithin(file, path) ? file : []));
  }

  async markGone(expected: string[], { files, unlisted }: Listing): Promise<void> {
    const { backupApi, host } = this.#context;
    const unsure = [...unlisted.keys()];
    const gone = expected.filter((path) => !files.has(path) && !unsure.some((folder) => isWithin(path, folder)));
    for (const paths of pathsByRequest(gone)) {
      await backupApi.call("markGone", { host, root: this.root.dir, paths: paths.map((path) => this.#relative(path)) });
      for (const path of paths) {
        Object.assign(this.#known.get(path) ?? {}, { present: false, fingerprint: null, sent: undefined });
      }
    }
  }

  async #recall(): Promise<void> {
    const { backupApi, projects, host, isWatching } = this.#context;
    const resolved = new Map<string | null, Project | null>();
    for (let after: string | undefined, hasMore = true; hasMore; ) {
      const page = await backupApi.call("listKnownFiles", { ...this.root, after });
      for (const { agent, sourceId, sidecar, path, workspace, ...file } of page.files) {
        if (!resolved.has(workspace)) resolved.set(workspace, await projects.resolve(workspace).catch(() => null));
        // A folder can gain an origin, or vanish, with none of its transcripts changing.
        const hasMoved = sidecar === null && !isDeepStrictEqual(file.project, resolved.get(workspace) ?? file.project);
        const present = file.present && file.host === host;
        const isRenamed =
          present && sidecar === null && file.title !== (await this.#titleOf(join(this.root.dir, path)));
        const fingerprint = present && !hasMoved && !isRenamed ? file.fingerprint : null;
        const key = { agent, sourceId, sidecar };
        const recalled = present && isWatching ? { size: file.size, revision: file.revision } : undefined;
        const outcome = { type: "unchanged" } as const;
        this.#known.set(join(this.root.dir, path), { key, present, fingerprint, outcome, recalled });
      }
      after = page.files.at(-1)?.path;
      hasMore = page.hasMore;
    }
  }

  async #describe(path: string, header: Header, project: Project | null): Promise<Source> {
    const { sessionId, parentSourceId, base, ownPath } = header;
    return {
      sessionId,
      parentSourceId,
      base,
      ownPath,
      project,
      workspace: clipped(header.workspace),
      branch: clipped(header.branch),
      title: await this.#titleOf(path),
      path: plainPathOf(this.#relative(path)),
    };
  }

  async #titleOf(path: string): Promise<string | null> {
    return clipped(await this.format.findTitle?.(withSlashes(path)));
  }

  async #send(
    path: string,
    file: Opened,
    key: FileKey,
    source: Source | undefined,
    onSent: (bytes: number) => void,
  ): Promise<Outcome> {
    const { backupApi, host } = this.#context;
    const { stats } = file;
    const { sent, recalled, key: knownKey } = this.#known.get(path) ?? {};
    const before = sent?.stats.ino === stats.ino ? { size: sent.stats.size, revision: sent.revision } : recalled;
    const hasGrown =
      before && before.size > ALWAYS_COMPARED_BYTES && before.size < stats.size && isDeepStrictEqual(key, knownKey);
    const place = { host, root: this.root.dir, path: this.#relative(path) };
    const saved = await file.backUp(backupApi, {
      key,
      source,
      place,
      onSent,
      seemsNew: !knownKey,
      trustedRevision: hasGrown ? before.revision : undefined,
    });

    const fingerprint = fingerprintOf(stats);
    if (saved.outcome === "deleted") {
      this.#known.set(path, { key, present: false, fingerprint, outcome: { type: "deleted" } });
      return { type: "deleted" };
    }
    const hasProject = source?.project !== null;
    this.#known.set(path, {
      key,
      present: true,
      outcome: { type: "unchanged" },
      fingerprint: saved.verified && hasProject ? fingerprint : null,
      sent: hasProject ? { stats, revision: saved.revision } : undefined,
    });
    return { type: saved.outcome === "sent" ? "imported" : "unchanged" };
  }

  #relative(path: string): string {
    return withSlashes(relative(this.root.dir, path));
  }
}
