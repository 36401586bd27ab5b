import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { type HostInput, PANE_TOKEN_PREFIX, type ServerLink, type StoredPane } from "@rejoin/link";
import { CLOSE_GOING_AWAY, type Clock, newId, RejoinError } from "@rejoin/protocol";
import AsyncLock from "async-lock";
import { captureAll } from "./capture.ts";
import { changedVariables, inheritable } from "./environment.ts";
import { CAN_SEE_JOBS, foregroundGroup } from "./foreground.ts";
import { InitialCommandWatch } from "./initial-command.ts";
import { type Launch, PLAIN_SHELL, planLaunch } from "./launch-plan.ts";
import { Shell, type SpawnPty } from "./shell.ts";
import { type Peer, Viewer } from "./viewer.ts";

export interface TerminalsOptions {
  server: ServerLink;
  /** Where a pane's programs will find the server. */
  serverUrl(): string;
  env: NodeJS.ProcessEnv;
  loadPty(): Promise<{ spawn: SpawnPty }>;
  maxPanes: number;
  clock: Clock;
  onError(error: unknown): void;
}

interface Running {
  shell: Shell;
  /** It can set this pane's pin, for as long as this shell lives. */
  token: string;
  watch: InitialCommandWatch | null;
}

type Pty = { spawn: SpawnPty } | { unavailable: string };

/** The panes of this machine. A stored pane gets its shell when it has a command to run, or a viewer. */
export class Terminals {
  /** Resolves once each pane that has a command to run has its shell. */
  readonly started: Promise<void>;
  readonly #options: TerminalsOptions;
  /** By pane, so that its row and its shell change together. */
  readonly #lock = new AsyncLock();
  readonly #running = new Map<string, Running>();
  /**
   * What each pane's first shell is to run. Only the host's start adds to it, so a pin runs at most once for each
   * start.
   */
  readonly #armed = new Map<string, Launch>();
  readonly #viewers = new Map<Viewer, string>();
  readonly #quitting = new AbortController();
  /** A viewer that did not wait for it would give a pinned pane a plain shell. */
  readonly #arming: Promise<void>;
  #pty: Pty;

  static async start(options: TerminalsOptions): Promise<Terminals> {
    const pty = await options.loadPty().catch(({ message }: Error): Pty => {
      const remedy = 'With Python, make and a C++ compiler, run "npm rebuild node-pty --build-from-source".';
      const cause = message.split("\n", 1)[0];
      return { unavailable: `Terminals need the module node-pty, which could not be loaded. ${remedy} (${cause})` };
    });
    return new Terminals(options, pty);
  }

  private constructor(options: TerminalsOptions, pty: Pty) {
    this.#options = options;
    this.#pty = pty;
    this.#arming = this.unavailable ? Promise.resolve() : this.#inBackground(() => this.#arm());
    this.started = this.#arming.then(async () => {
      for (const [id, { command, heldBecause }] of [...this.#armed]) {
        if (command && !heldBecause) await this.#inBackground(() => this.#shellOf(id));
      }
    });
  }

  /** Why no pane can run here, or null if they can. */
  get unavailable(): string | null {
    return "unavailable" in this.#pty ? this.#pty.unavailable : null;
  }

  get hasShells(): boolean {
    return this.#running.size > 0;
  }

  /** Some shell is not at its prompt, or there is no telling. */
  get hasJobs(): boolean {
    return [...this.#running.values()].some(({ shell }) => foregroundGroup(shell.pid) !== shell.pid);
  }

  /** Captures what each pane is running, and then hangs it up. The panes themselves stay. */
  async quit(): Promise<void> {
    const { server, env, onError } = this.#options;
    this.#quitting.abort();
    if (this.unavailable) return;
    this.#pty = { unavailable: "Its host is stopping." };
    const running = [...this.#running];
    this.#running.clear();
    for (const viewer of this.#viewers.keys()) viewer.close(CLOSE_GOING_AWAY, "its host is stopping");
    const watched = Promise.all(running.map(([, { watch }]) => watch?.finish()));
    const unlessAway = (error: unknown): void => void (isAway(error) || onError(error));
    // A command line can hold a secret, so none is stored unless it is to be run.
    const settings = await server.call("readRestoreSettings", {}).catch(unlessAway);
    const shells = new Map(settings?.restorePanes ? running.map(([id, { shell }]) => [id, shell]) : []);
    const saving = Promise.all([captureAll(shells, inheritable(env)), watched]).then(([captures]) =>
      server.call("savePanes", { captures }),
    );
    await Promise.all([saving.catch(unlessAway), ...running.map(([, { shell }]) => shell.hangUp())]);
  }

  /** Gives the id of the pane that is then in that place. */
  async open({ workspace, env, ...wanted }: HostInput<"openPane">): Promise<string> {
    await this.#arming;
    const paneId = newId();
    return this.#lock.acquire(paneId, async () => {
      this.#requireRoom();
      const cwd = requireFolder(workspace);
      const pane = await this.#options.server.call("addPane", { ...wanted, paneId });
      if (pane.id === paneId) this.#launch(pane, cwd, { command: pane.initialCommand, isInitial: true }, env);
      return pane.id;
    });
  }

  /** Resolves once its shell has gone. */
  stop(paneId: string): Promise<void> {
    return this.#lock.acquire(paneId, () => this.#stop(paneId));
  }

  /** A pane can be closed while its host is away. The list may be older than a pane, so the server is asked. */
  keepOnly(openIds: string[]): void {
    for (const paneId of this.#running.keys()) {
      if (openIds.includes(paneId)) continue;
      void this.#inBackground(async () => {
        if (!(await this.#options.server.call("readPane", { paneId }))) await this.stop(paneId);
      });
    }
  }

  isTokenOf(paneId: string, token: string): boolean {
    return this.#running.get(paneId)?.token === token;
  }

  view(paneId: string, peer: Peer): Viewer {
    const viewer: Viewer = new Viewer(peer, this.#options.clock, () => {
      this.#viewers.delete(viewer);
      // A phone that has been put away should not leave the desk with its width.
      const size = this.#viewersOf(paneId).at(-1)?.size;
      if (size) this.#running.get(paneId)?.shell.resize(size);
    });
    this.#viewers.set(viewer, paneId);
    this.#shellOf(paneId).then(
      (shell) => viewer.watch(shell),
      (error) => {
        if (isAway(error) || this.#quitting.signal.aborted) viewer.close(CLOSE_GOING_AWAY, "try again");
        else viewer.dismiss(error instanceof RejoinError ? error.message : `${error}`);
      },
    );
    return viewer;
  }

  async #arm(): Promise<void> {
    const { server } = this.#options;
    const settings = await server.call("readRestoreSettings", {});
    for (const pane of await server.call("takePanes", {})) this.#armed.set(pane.id, planLaunch(pane, settings));
  }

  async #shellOf(paneId: string): Promise<Shell> {
    await this.#arming;
    return this.#lock.acquire(paneId, async () => {
      const running = this.#running.get(paneId);
      if (running) return running.shell;
      const pane = await this.#options.server.call("readPane", { paneId });
      if (!pane) throw new RejoinError("not_found", "This pane has been closed.");
      const armed = this.#armed.get(paneId);
      const shell = this.#launch(pane, requireFolder(pane.workspace), armed ?? PLAIN_SHELL);
      this.#armed.delete(paneId);
      // Without this note, a person might type into the shell what they meant for the program that was here.
      if (armed?.command === null || armed?.heldBecause) shell.note("Rejoin has restarted, so this is a new shell.");
      if (armed?.heldBecause) shell.note(`Its command has not been run again, since ${armed.heldBecause}.`);
      return shell;
    });
  }

  #launch(
    { id, conversationId, initialState }: StoredPane,
    workspace: string,
    launch: Launch,
    given?: NodeJS.ProcessEnv,
  ): Shell {
    const spawnPty = this.#requireRoom();
    const { server, serverUrl, clock, env: own } = this.#options;
    const token = `${PANE_TOKEN_PREFIX}${id}.${randomBytes(32).toString("base64url")}`;
    const env = {
      ...inheritable(given ?? own),
      REJOIN_CONVERSATION_ID: conversationId,
      REJOIN_PANE_ID: id,
      REJOIN_URL: serverUrl(),
      REJOIN_TOKEN: token,
    };
    // In any other folder than its own, a command could mean something else.
    const { command, cwd = workspace, ...how } = launch.cwd && !existsSync(launch.cwd) ? PLAIN_SHELL : launch;
    const shell = new Shell({ spawnPty, cwd, env, command, isHeld: Boolean(how.heldBecause), isLogin: !given, clock });
    const isInitial = Boolean(command && how.isInitial);
    const whileRunning = changedVariables(env, env, [own]).length === 0 ? "running" : "unsure";
    const save = async (state: StoredPane["initialState"]): Promise<void> => {
      await this.#lock.acquire(id, () => server.call("noteInitialState", { paneId: id, initialState: state }));
    };
    const watch =
      isInitial && CAN_SEE_JOBS
        ? new InitialCommandWatch(shell, clock, (isRunning) => save(isRunning ? whileRunning : null))
        : null;
    const atFirst = isInitial && !watch ? "unsure" : null;
    if (atFirst !== initialState) void this.#inBackground(() => save(atFirst));
    this.#running.set(id, { shell, token, watch });
    void shell.exited.then((signal) => this.#onExit(id, shell, signal));
    return shell;
  }

  /** A shell that is killed, as when the machine shuts down, is not one that a person has left. Its pane stays. */
  async #onExit(paneId: string, shell: Shell, signal: number): Promise<void> {
    const isCurrent = (): boolean => this.#running.get(paneId)?.shell === shell;
    if (isCurrent() && !signal) await this.#inBackground(() => this.#options.server.call("closePane", { paneId }));
    if (isCurrent()) await this.#stop(paneId, signal ? `Its shell was ended by signal ${signal}.` : null);
    shell.screen.dispose();
  }

  async #stop(paneId: string, error: string | null = null): Promise<void> {
    const shell = this.#running.get(paneId)?.shell;
    this.#running.delete(paneId);
    for (const viewer of this.#viewersOf(paneId)) viewer.dismiss(error);
    await shell?.hangUp();
  }

  /** Waits for a server that is away, until the host quits. */
  async #inBackground(work: () => Promise<unknown>): Promise<void> {
    const { server, onError } = this.#options;
    const { signal } = this.#quitting;
    await server.persevere(work, signal).catch((error) => signal.aborted || onError(error));
  }

  #requireRoom(): SpawnPty {
    const { maxPanes } = this.#options;
    if ("unavailable" in this.#pty) throw new RejoinError("conflict", this.#pty.unavailable);
    if (this.#running.size < maxPanes) return this.#pty.spawn;
    throw new RejoinError(
      "conflict",
      `This machine has no room for another terminal: it runs at most ${maxPanes}. Close one first.`,
    );
  }

  #viewersOf(paneId: string): Viewer[] {
    return [...this.#viewers].flatMap(([viewer, its]) => (its === paneId ? viewer : []));
  }
}

const isAway = (error: unknown): boolean => error instanceof RejoinError && error.retryable;

function requireFolder(workspace: string | null): string {
  if (workspace && existsSync(`${workspace}/.`)) return workspace;
  const why = workspace ? `Its folder, ${workspace}, is not on its machine.` : "It has no workspace.";
  throw new RejoinError("conflict", `This conversation can have no terminal. ${why}`);
}
