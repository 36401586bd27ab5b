import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import {
  type Cancel,
  CLOSE_GOING_AWAY,
  CLOSE_UNAUTHENTICATED,
  type Clock,
  Denylist,
  Listeners,
  newId,
  type PaneTarget,
  RejoinError,
  type RouteInput,
  repeat,
} from "@rejoin/protocol";
import type { PaneRow, Store } from "@rejoin/store";
import AsyncLock from "async-lock";
import { captureAll } from "./capture.ts";
import { changedVariables, inheritable } from "./environment.ts";
import { CAN_SEE_JOBS } from "./foreground.ts";
import { InitialCommandWatch } from "./initial-command.ts";
import { findPane, withChanged, withClosed, withOpened } from "./pane-rules.ts";
import { DEFAULT_DENYLIST, type Launch, PLAIN_SHELL, planRestore } from "./restore-plan.ts";
import { Shell, type SpawnPty } from "./shell.ts";
import { type Peer, Viewer } from "./viewer.ts";

const DENYLIST_SETTING = "paneDenylist";
const CLOSED_CHECK_MS = 2000;

export interface TerminalsOptions {
  store: Store;
  host: string;
  env: NodeJS.ProcessEnv;
  loadPty(): Promise<{ spawn: SpawnPty }>;
  isRestoreOn(): Promise<boolean>;
  clock: Clock;
  onError(error: unknown): void;
}

interface Running {
  conversationId: string;
  shell: Shell;
  /** It can set this pane's pin, for as long as this shell lives. */
  token: string;
  watch: InitialCommandWatch | null;
}

/** The panes of this server's machine. A stored pane gets its shell when it has a command to run, or a viewer. */
export class Terminals {
  readonly changed = new Listeners();
  readonly #options: TerminalsOptions;
  readonly #store: Store;
  /** By conversation, so that its rows and its shells change together. */
  readonly #lock = new AsyncLock();
  readonly #running = new Map<string, Running>();
  /** By pane. Only `start` fills it, and a pane's first shell empties it. Nothing else ever runs a pin. */
  readonly #armed = new Map<string, Launch>();
  readonly #viewers = new Map<Viewer, { paneId: string; credentialId: string | null }>();
  readonly #stops: Cancel[];
  /** The port is open meanwhile, and a viewer that did not wait would give a pinned pane a plain shell. */
  #arming: Promise<void> | undefined;
  #host: { spawnPty: SpawnPty; url: string } | { unavailable: string } = {
    unavailable: 'This server runs no panes. Use "rejoin serve".',
  };

  constructor(options: TerminalsOptions) {
    this.#options = options;
    this.#store = options.store;
    const { store, clock, onError } = options;
    const stopClosed = (): Promise<void> => this.#stopClosed().catch(onError);
    this.#stops = [store.commits.add(({ readers }) => readers.length === 0 && void stopClosed())];
    if (!store.exclusive) this.#stops.push(repeat(clock, CLOSED_CHECK_MS, stopClosed));
  }

  /** Why no pane can run here, or null if they can. */
  get unavailable(): string | null {
    return "unavailable" in this.#host ? this.#host.unavailable : null;
  }

  /** Only `rejoin serve` calls this. `url` is where panes will find it. */
  async start(url: string): Promise<void> {
    this.#arming = this.#arm(url);
    await this.#arming;
    for (const [id, { command, heldBecause }] of [...this.#armed]) {
      if (command && !heldBecause) await this.#shellOf(id).catch(this.#options.onError);
    }
  }

  async #arm(url: string): Promise<void> {
    const { host, loadPty, isRestoreOn } = this.#options;
    try {
      this.#host = { spawnPty: (await loadPty()).spawn, url };
    } catch (error) {
      const cause = (error as Error).message.split("\n", 1)[0];
      const remedy = 'With Python, make and a C++ compiler, run "npm rebuild node-pty --build-from-source".';
      this.#host = {
        unavailable: `Terminals need the module node-pty, which could not be loaded. ${remedy} (${cause})`,
      };
      return;
    }
    const settings = { restorePanes: await isRestoreOn(), denylist: await this.denylist() };
    const panes = await this.#store.panes.takeForStart(host);
    for (const pane of panes) this.#armed.set(pane.id, planRestore(pane, settings));
  }

  /** Captures what each pane is running, and then hangs it up. The panes themselves stay. */
  async quit(): Promise<void> {
    const { host, env, isRestoreOn, onError } = this.#options;
    for (const stop of this.#stops) stop();
    if (this.unavailable) return;
    this.#host = { unavailable: "The server is stopping." };
    const running = [...this.#running];
    this.#running.clear();
    for (const viewer of this.#viewers.keys()) viewer.close(CLOSE_GOING_AWAY, "the server is stopping");
    const watched = Promise.all(running.map(([, { watch }]) => watch?.finish()));
    // A command line can hold a secret, so none is stored unless it is to be run.
    const isWanted = await isRestoreOn().catch(onError);
    const shells = new Map(isWanted ? running.map(([id, { shell }]) => [id, shell]) : []);
    const saving = Promise.all([captureAll(shells, inheritable(env)), watched]).then(([captures]) =>
      this.#store.panes.saveForQuit(host, captures),
    );
    await Promise.all([saving.catch(onError), ...running.map(([, { shell }]) => shell.hangUp())]);
  }

  open({ conversationId, pane: slot, command, env }: RouteInput<"openPane">): Promise<PaneRow> {
    return this.#lock.acquire(conversationId, async () => {
      await this.#arming;
      this.#requireHost();
      const workspace = await this.#workspaceOf(conversationId);
      const wanted = { id: newId(), conversationId, slot, host: this.#options.host, initialCommand: command ?? null };
      const pane = findPane(await this.#change(conversationId, (rows) => withOpened(rows, wanted)), { pane: slot });
      if (pane.id === wanted.id) this.#launch(pane, workspace, { command: pane.initialCommand, isInitial: true }, env);
      return pane;
    });
  }

  close(conversationId: string, paneId: string): Promise<void> {
    return this.#lock.acquire(conversationId, async () => {
      await this.#change(conversationId, (rows) => withClosed(rows, paneId));
      await this.#stop(paneId);
    });
  }

  async setHidden(conversationId: string, paneId: string, hidden: boolean): Promise<PaneRow> {
    const rows = await this.#change(conversationId, (before) => withChanged(before, { paneId }, { hidden }));
    return findPane(rows, { paneId });
  }

  /** With `onlyPaneId`, it is that pane which is asking, and any other is refused. */
  async setPin(conversationId: string, target: PaneTarget, pin: string | null, onlyPaneId?: string): Promise<PaneRow> {
    const refusal = new RejoinError("forbidden", "A pane's token can set only that pane's own pin.");
    if (onlyPaneId && this.#running.get(onlyPaneId)?.conversationId !== conversationId) throw refusal;
    const rows = await this.#change(conversationId, (before) => {
      if (onlyPaneId && findPane(before, target).id !== onlyPaneId) throw refusal;
      return withChanged(before, target, { pin });
    });
    return findPane(rows, target);
  }

  async denylist(): Promise<string[]> {
    return Denylist.shape.names.default(DEFAULT_DENYLIST).parse(await this.#store.settings.get(DENYLIST_SETTING));
  }

  setDenylist(names: string[]): Promise<void> {
    return this.#store.settings.set(DENYLIST_SETTING, names);
  }

  paneOfToken(token: string | undefined): string | undefined {
    for (const [id, running] of this.#running) if (running.token === token) return id;
    return undefined;
  }

  view(paneId: string, peer: Peer, credentialId: string | null): Viewer {
    const viewer: Viewer = new Viewer(peer, this.#options.clock, () => {
      this.#viewers.delete(viewer);
      // A phone that has been put away should not leave the desk with its width.
      const size = this.#viewersOf(paneId).at(-1)?.size;
      if (size) this.#running.get(paneId)?.shell.resize(size);
    });
    this.#viewers.set(viewer, { paneId, credentialId });
    this.#shellOf(paneId).then(
      (shell) => viewer.watch(shell),
      (error) => {
        const { retryable, message } = error instanceof RejoinError ? error : { retryable: false, message: `${error}` };
        if (retryable) viewer.close(CLOSE_GOING_AWAY, "try again");
        else viewer.dismiss(message);
      },
    );
    return viewer;
  }

  revoke(credentialId: string): void {
    for (const [viewer, its] of this.#viewers) {
      if (its.credentialId === credentialId) viewer.close(CLOSE_UNAUTHENTICATED, "signed out");
    }
  }

  async #shellOf(paneId: string): Promise<Shell> {
    await this.#arming;
    const find = async (): Promise<PaneRow> => {
      const pane = await this.#store.panes.find(paneId);
      if (!pane || pane.closed) throw new RejoinError("not_found", "This pane has been closed.");
      if (pane.host !== this.#options.host) throw new RejoinError("conflict", `This pane lives on ${pane.host}.`);
      return pane;
    };
    const isUp = (): Shell | undefined => this.#running.get(paneId)?.shell;
    return (
      isUp() ??
      this.#lock.acquire((await find()).conversationId, async () => {
        const pane = await find();
        const armed = this.#armed.get(paneId);
        this.#armed.delete(paneId);
        const shell = isUp() ?? this.#launch(pane, await this.#workspaceOf(pane.conversationId), armed ?? PLAIN_SHELL);
        // Or what was meant for the program that was here would be typed into a shell.
        if (armed?.command === null || armed?.heldBecause) shell.note("Rejoin has restarted, so this is a new shell.");
        if (armed?.heldBecause) shell.note(`Its command has not been run again, since ${armed.heldBecause}.`);
        return shell;
      })
    );
  }

  #launch(pane: PaneRow, workspace: string, launch: Launch, given?: NodeJS.ProcessEnv): Shell {
    const { id, conversationId } = pane;
    const { spawnPty, url } = this.#requireHost();
    const { clock, onError, env: own } = this.#options;
    const token = randomBytes(32).toString("base64url");
    const env = {
      ...inheritable(given ?? own),
      ...{ REJOIN_CONVERSATION_ID: conversationId, REJOIN_PANE_ID: id, REJOIN_URL: url, REJOIN_TOKEN: token },
    };
    // In any other folder than its own, a command could mean something else.
    const { command, cwd = workspace, ...how } = launch.cwd && !existsSync(launch.cwd) ? PLAIN_SHELL : launch;
    const shell = new Shell({ spawnPty, cwd, env, command, isHeld: Boolean(how.heldBecause), isLogin: !given, clock });
    const isInitial = Boolean(command && how.isInitial);
    const whileRunning = changedVariables(env, env, [own]).length === 0 ? "running" : "unsure";
    const save = (isRunning: boolean): Promise<void> => this.#saveInitialState(pane, isRunning ? whileRunning : null);
    const watch = isInitial && CAN_SEE_JOBS ? new InitialCommandWatch(shell, clock, save) : null;
    const atFirst = isInitial && !watch ? "unsure" : null;
    if (atFirst !== pane.initialState) this.#saveInitialState(pane, atFirst).catch(onError);
    this.#running.set(id, { conversationId, shell, token, watch });
    void shell.exited.then((signal) => this.#onExit(id, shell, signal)).catch(onError);
    return shell;
  }

  async #saveInitialState({ id, conversationId }: PaneRow, initialState: PaneRow["initialState"]): Promise<void> {
    const change = (rows: PaneRow[]): PaneRow[] => rows.map((row) => (row.id === id ? { ...row, initialState } : row));
    await this.#lock.acquire(conversationId, () => this.#store.panes.change(conversationId, change));
  }

  /** A shell that is killed, as when the machine shuts down, is not one that a person has left. Its pane stays. */
  async #onExit(paneId: string, shell: Shell, signal: number): Promise<void> {
    const running = this.#running.get(paneId);
    if (running?.shell === shell) {
      await this.#lock.acquire(running.conversationId, async () => {
        if (this.#running.get(paneId) !== running) return;
        try {
          if (!signal) await this.#change(running.conversationId, (rows) => withClosed(rows, paneId));
        } finally {
          await this.#stop(paneId, signal ? `Its shell was ended by signal ${signal}.` : null);
        }
      });
    }
    shell.screen.dispose();
  }

  /** A pane can be closed through another server, or go with its conversation. */
  async #stopClosed(): Promise<void> {
    for (const [paneId, { conversationId }] of [...this.#running]) {
      await this.#lock.acquire(conversationId, async () => {
        if ((await this.#store.panes.find(paneId))?.closed !== false) await this.#stop(paneId);
      });
    }
  }

  async #stop(paneId: string, error: string | null = null): Promise<void> {
    const shell = this.#running.get(paneId)?.shell;
    this.#running.delete(paneId);
    for (const viewer of this.#viewersOf(paneId)) viewer.dismiss(error);
    await shell?.hangUp();
  }

  async #change(conversationId: string, change: (rows: PaneRow[]) => PaneRow[]): Promise<PaneRow[]> {
    const rows = await this.#store.panes.change(conversationId, change);
    this.changed.emit();
    return rows;
  }

  async #workspaceOf(conversationId: string): Promise<string> {
    const { workspace } = await this.#store.getConversation({ conversationId, userId: null });
    if (workspace && existsSync(`${workspace}/.`)) return workspace;
    const why = workspace ? `Its folder, ${workspace}, is not on the server.` : "It has no workspace.";
    throw new RejoinError("conflict", `This conversation can have no terminal. ${why}`);
  }

  #requireHost(): { spawnPty: SpawnPty; url: string } {
    if ("unavailable" in this.#host) throw new RejoinError("conflict", this.#host.unavailable);
    return this.#host;
  }

  #viewersOf(paneId: string): Viewer[] {
    return [...this.#viewers].flatMap(([viewer, its]) => (its.paneId === paneId ? viewer : []));
  }
}
