import { isDeepStrictEqual } from "node:util";
import { fullPath, type HostInput, nextOrAbort, type Orders } from "@rejoin/link";
import { type Clock, pause, RejoinError, type RestoredFile, type Root, type RouteReply } from "@rejoin/protocol";
import {
  type BackupApi,
  type Environment,
  follow,
  type ImporterOptions,
  restore,
  restoreAll,
} from "@rejoin/transcripts";
import pLimit from "p-limit";
import type { TurnRuns } from "../turns/turn-runs.ts";
import type { Uplink } from "../uplink.ts";
import { backUpOwnSessions } from "./own-sessions.ts";

/** How soon it is noticed that a session in a folder that nobody follows has been deleted, or has gone on in a terminal. */
const OWN_SESSIONS_CHECK_MS = 5 * 60_000;

interface MachineBackupsOptions {
  server: Uplink;
  turns: TurnRuns;
  environment: Environment;
  clock: Clock;
  onError(error: unknown): void;
}

/** What is backed up over one link, under one set of orders. */
interface Watch extends Pick<Orders, "name" | "follow"> {
  stop: AbortController;
}

/** Follows the folders that the owner has agreed to and the sessions that Rejoin has run, and restores to them. */
export class MachineBackups {
  readonly #options: MachineBackupsOptions;
  readonly #restoreInOrder = pLimit(1);
  /** A new watch starts only once the last one has wound down. */
  readonly #watchInOrder = pLimit(1);
  /**
   * Null while the link is down. Nothing need be queued meanwhile, since the next watch finds what the files have
   * gained.
   */
  #watch: Watch | null = null;
  #isClosed = false;

  constructor(options: MachineBackupsOptions) {
    this.#options = options;
    options.server.ordered.add((orders) => this.#obey(orders));
    options.server.lost.add(() => this.#stop());
  }

  /** What an import, a restore or a repair needs in order to work below `root` on this machine. */
  machineFor(root?: string): ImporterOptions & { root?: string } {
    const { environment, clock } = this.#options;
    const backupApi: BackupApi = { call: (name, input) => this.#callBackupApi(name, input) };
    return {
      environment,
      clock,
      backupApi,
      host: this.#watch?.name ?? "",
      root: root && fullPath(root, environment.home),
    };
  }

  /** Backs up one conversation's session now, since its agent is about to write its file, or just has. */
  async refresh(conversationId: string): Promise<void> {
    if (this.#watch) await this.#backUpOwn(this.#watch, { conversationId });
  }

  restore({ root, ...request }: HostInput<"restoreTranscript">): Promise<RestoredFile[]> {
    return restore({ ...this.machineFor(root), ...request }).catch(explain("restored"));
  }

  /** A second request waits for the first. */
  restoreAll({ gone }: HostInput<"restoreAll">): Promise<RouteReply<"restoreAll">> {
    return this.#restoreInOrder(() => restoreAll(gone, this.machineFor()));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stop();
    await this.#watchInOrder(() => {});
  }

  #obey({ name, follow: roots }: Orders): void {
    if (this.#isClosed || (this.#watch?.name === name && isDeepStrictEqual(this.#watch.follow, roots))) return;
    this.#stop();
    const watch = { name, follow: roots, stop: new AbortController() };
    this.#watch = watch;
    this.#watchInOrder(() => Promise.all([this.#follow(roots, watch), this.#checkOwn(watch)])).catch(
      this.#options.onError,
    );
  }

  #stop(): void {
    this.#watch?.stop.abort();
    this.#watch = null;
  }

  async #follow(roots: Root[], { stop: { signal } }: Watch): Promise<void> {
    if (roots.length > 0) await follow(roots, { ...this.machineFor(), signal, onError: this.#options.onError });
  }

  async #checkOwn(watch: Watch): Promise<void> {
    const { signal } = watch.stop;
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      // A session that has never had a file is looked for at each of its turns, so later rounds leave it out.
      await this.#backUpOwn(watch, {}, !isFirst);
      await pause(this.#options.clock, OWN_SESSIONS_CHECK_MS, signal);
    }
  }

  async #backUpOwn(watch: Watch, which: { conversationId?: string }, onlyKnown = false): Promise<void> {
    const { server, onError } = this.#options;
    const { signal } = watch.stop;
    try {
      const sessions = (await server.call("listOwnSessions", which)).filter(({ hasBackup }) => hasBackup || !onlyKnown);
      await backUpOwnSessions(sessions, { ...this.machineFor(), host: watch.name, followed: watch.follow, signal });
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  }

  /**
   * The server tells the lines that Rejoin's turns wrote from those that a terminal wrote by what it knows of the
   * turns. So no transcript is sent while the server has yet to hear that a turn began or ended.
   */
  readonly #callBackupApi: BackupApi["call"] = async (name, input) => {
    const { server, turns } = this.#options;
    while (this.#watch && turns.owesNews) await nextOrAbort(turns.delivered, this.#watch.stop.signal);
    return server.call(name, input as never) as never;
  };
}

/** Passes a failure's cause on to the owner, who can mend a full disk or a folder's permissions. */
export function explain(done: string): (error: Error) => never {
  return (error) => {
    throw error instanceof RejoinError
      ? error
      : new RejoinError("conflict", `It could not be ${done}. ${error.message}`);
  };
}
