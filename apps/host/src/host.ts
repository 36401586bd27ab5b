import { isAbsolute, join } from "node:path";
import { AttachmentFolder, CodingAgents, chatAgent } from "@rejoin/agents";
import type { Platform } from "@rejoin/client";
import { answerCall, type Handlers, type HostCalls, type HostFacts, hostCalls, nextOrAbort } from "@rejoin/link";
import { isCodingAgent, Listeners, newId } from "@rejoin/protocol";
import { Terminals, type TerminalsOptions } from "@rejoin/terminals";
import { agentRoots, type Environment, ProjectResolver } from "@rejoin/transcripts";
import { MachineBackups } from "./backups/machine-backups.ts";
import { Repairs } from "./backups/repairs.ts";
import { describeCheckout } from "./checkouts.ts";
import { Checkpoints } from "./checkpoints/checkpoints.ts";
import { findFiles } from "./files.ts";
import { findFolder, listFolders } from "./folders.ts";
import { serveViews } from "./pane-views.ts";
import { TurnRuns } from "./turns/turn-runs.ts";
import { Uplink } from "./uplink.ts";

/** How long a start or a quit waits for the server to take the endings of turns. It is real time. */
const DELIVERY_PATIENCE_MS = 3000;

export interface HostOptions
  extends Pick<TerminalsOptions, "serverUrl" | "loadPty" | "maxPanes">,
    Pick<HostFacts, "build" | "variables"> {
  platform: Platform;
  /** What agents and panes are given, and so also where agents' sessions are looked for. */
  environment: Environment;
  dataDir: string;
  spoolFolder: string;
  maxAgents: number;
  maxGatherMs?: number;
  takeProgram?: string;
  onError(error: unknown): void;
}

/** Wires together all that runs on a machine, and answers the server's calls with it. */
export class Host {
  /** The server has asked it to make way for a new one. */
  readonly retired = new Listeners<"now" | "idle">();
  readonly uplink: Uplink;
  readonly turns: TurnRuns;
  readonly coding: CodingAgents;
  readonly terminals: Terminals;
  readonly checkpoints: Checkpoints;
  readonly #options: HostOptions;
  readonly #backups: MachineBackups;
  readonly #attachments: AttachmentFolder;
  readonly #instance = newId();

  static async start(options: HostOptions): Promise<Host> {
    const { platform, environment } = options;
    const server = new Uplink(platform);
    const terminals = await Terminals.start({ ...options, server, env: environment.env, clock: platform.clock });
    return new Host(options, server, terminals);
  }

  private constructor(options: HostOptions, server: Uplink, terminals: Terminals) {
    const {
      platform: { clock },
      dataDir,
      onError,
    } = options;
    const common = { ...options, server, clock };
    this.#options = options;
    this.uplink = server;
    this.terminals = terminals;
    this.turns = new TurnRuns({
      ...common,
      findAgent: async ({ agent, model }) =>
        isCodingAgent(agent)
          ? (request, signal) => this.coding.answer(request, signal)
          : chatAgent(agent, model, clock, server),
    });
    server.ordered.add(({ turns, openPaneIds }) => {
      this.turns.obey(turns);
      terminals.keepOnly(openPaneIds);
    });
    this.#backups = new MachineBackups({ ...common, turns: this.turns });
    this.#attachments = new AttachmentFolder(join(dataDir, "attachments"));
    this.checkpoints = new Checkpoints(common);
    this.coding = new CodingAgents({
      ...common,
      watchFolder: (turn) => this.checkpoints.watch(turn),
      backups: this.#backups,
      attachments: this.#attachments,
      adaptersFolder: join(dataDir, "adapters"),
      blankFolder: join(dataDir, "blank"),
    });
    this.coding.spoke.add(({ conversationId, signal }) => void this.turns.open(conversationId, signal));
    server.linked.add(() => void this.coding.endDeleted());
    server.linked.add(() => void this.#attachments.tidy(server).catch(onError));
    server.linked.add(() => void this.checkpoints.prune());
    this.checkpoints.restored.add(() => this.coding.changed.emit());
    serveViews(server, terminals);

    const { connection } = server;
    const handlers = this.#handlers();
    connection.frames.add(async (frame) => {
      if (frame.type === "call") connection.send(await answerCall(frame, hostCalls, handlers, onError));
    });
    this.coding.changed.add(() => connection.send({ type: "agents.changed" }));
    for (const news of [connection.opened, this.coding.programs.changed])
      news.add(() => void this.#greet().catch(onError));
    connection.start();
  }

  /** Ends all that runs here, and tells the server so if that can be reached. */
  async quit(): Promise<void> {
    const { turns, uplink } = this;
    const stopped = turns.quit().then(() => this.coding.close());
    // A server that does not take the endings in time is dropped, so that nothing else waits for it either.
    const delivered = this.#untilEndingsDelivered().then(() => turns.owesEnding && uplink.connection.stop());
    await Promise.all([stopped, delivered, this.terminals.quit()]);
    const closing = this.#backups.close();
    uplink.connection.stop();
    await Promise.all([closing, this.checkpoints.close()]);
  }

  async #untilEndingsDelivered(): Promise<void> {
    const { turns, uplink } = this;
    const patience = AbortSignal.timeout(DELIVERY_PATIENCE_MS);
    while (uplink.orders && turns.owesEnding && !patience.aborted) await nextOrAbort(turns.delivered, patience);
  }

  async #greet(): Promise<void> {
    const { build, variables, environment } = this.#options;
    const facts: HostFacts = {
      build,
      variables,
      instance: this.#instance,
      home: environment.home,
      // An agent refuses a relative folder in its own variable, so nothing can be there.
      roots: agentRoots(environment).filter(({ dir }) => isAbsolute(dir)),
      agents: await this.coding.programs.listPresets(),
      panesUnavailable: this.terminals.unavailable,
    };
    this.uplink.connection.send({ type: "hello", facts });
  }

  #handlers(): Handlers<HostCalls> {
    const { coding, terminals } = this;
    const backups = this.#backups;
    const repairs = new Repairs({ backups, coding });
    const projects = new ProjectResolver(this.#options.environment, this.#options.platform.clock);
    return {
      catchUp: () => Promise.all([terminals.started, this.#untilEndingsDelivered()]),

      listAgents: () => coding.programs.listPresets(),
      installAdapter: async ({ agentId }) => coding.programs.beginInstall(agentId),
      askOffer: ({ agentId, custom }) => coding.askOffer(agentId, custom),
      async checkSession({ conversationId, action }) {
        if (action) await coding[action](conversationId);
        return { ...(await coding.status(conversationId)), offer: coding.offerOf(conversationId) };
      },
      endAgent: async ({ conversationId, keepsFiles }) => {
        await coding.end(conversationId);
        if (!keepsFiles) await Promise.all([this.#attachments.forget(conversationId), this.checkpoints.prune()]);
      },
      ...this.checkpoints.handlers,

      findFolders: ({ paths }) => Promise.all(paths.map(findFolder)),
      listFolders: ({ path }) => listFolders(path),
      findFiles: async ({ workspace, q }) => ({ paths: await findFiles(workspace, q, this.#options.environment) }),
      describeCheckout: (input) => describeCheckout(input, this.#options.environment),
      findProject: ({ path }) => projects.resolve(path).catch(() => null),

      openPane: async (wanted) => ({ paneId: await terminals.open(wanted) }),
      stopPane: ({ paneId }) => terminals.stop(paneId),
      isPaneToken: async ({ paneId, token }) => terminals.isTokenOf(paneId, token),

      restoreTranscript: async (request) => ({ files: await backups.restore(request) }),
      restoreAll: (request) => backups.restoreAll(request),
      repairTranscript: (request) => repairs.repair(request),
      undoRepair: (request) => repairs.undo(request),

      retire: async ({ when }) => this.retired.emit(when),
    };
  }
}
