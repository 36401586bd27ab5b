import type { Stats } from "node:fs";
import type { BackupApi } from "../backup-api.ts";
import type { FileState } from "../disk/source-file.ts";
import type { Listing } from "../disk/walk.ts";
import type { Environment } from "../environment.ts";
import type { BackUpOptions, Saved } from "../import/back-up.ts";

interface ListOptions {
  root: string;
  /** Hears of each folder in which a change would matter. */
  onFolder?(path: string, stats: Stats): void;
}

export interface StorageListing extends Listing {
  /** Transcripts that are not among `files`, because their agent reads another in their place. */
  superseded: Map<string, FileState>;
}

/** A transcript or a sidecar that is open for reading. */
export interface Opened {
  readonly stats: FileState;
  /** A storage that has no byte offsets gives it all. */
  pieces(end?: number, start?: number): AsyncIterable<Buffer>;
  backUp(backupApi: BackupApi, options: BackUpOptions): Promise<Saved>;
}

/** How an agent keeps its sessions. Each has a path below its root, even if it is not a file of its own. */
export interface Storage {
  /** What to list when something has changed at a path. */
  scopeOf(path: string, root: string): string[];
  list(start: string, options: ListOptions): Promise<StorageListing>;
  /** By its path alone. Anything else is a sidecar at most. */
  isTranscript(path: string): boolean;
  /** The paths at which the same transcript could be, that which its agent prefers first. */
  formsOf(path: string): string[];
  open<Result>(path: string, work: (opened: Opened) => Promise<Result>): Promise<Result>;
  /** For a storage that only its agent may write. Has the agent add what it lacks, and is false if that is nothing. */
  handOver?(path: string, backup: AsyncIterable<Buffer>, environment: Environment): Promise<boolean>;
}

/** What a search for a session has come across. */
export interface Findings {
  /** The root had something in it. An empty one is likelier to be the wrong place than a place that has lost it all. */
  isInUse: boolean;
  unreadable: number;
}

/** Gives the session's path, if a root has it. */
export type FindSession = (
  sessionId: string,
  root: string,
  findings: Findings,
  environment: Environment,
) => Promise<string | null>;
