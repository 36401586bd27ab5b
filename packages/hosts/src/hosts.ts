import type { Backups, Importers } from "@rejoin/backups";
import type { Handlers, Orders, ServerCalls } from "@rejoin/link";
import { hashOfSecret } from "@rejoin/link/node";
import { type Cancel, type Clock, type Host, Listeners } from "@rejoin/protocol";
import type { HostRow, Store } from "@rejoin/store";
import { type AgentSettings, HeldTurns, Turns } from "@rejoin/turns";
import { FileChanges } from "./file-changes.ts";
import { Forks } from "./forks.ts";
import { Links } from "./links/links.ts";
import { Switchboard } from "./links/switchboard.ts";
import { Offers } from "./offers.ts";
import { Pairings } from "./pairings.ts";
import { Panes } from "./panes/panes.ts";
import type { Parts } from "./parts.ts";
import { Placing } from "./placing.ts";
import { Registry } from "./registry.ts";
import { Sessions } from "./sessions.ts";
import { backupAnswers } from "./transcripts/backup-answers.ts";
import { readFollowedRoots } from "./transcripts/followed-roots.ts";
import { HostTranscripts } from "./transcripts/host-transcripts.ts";
import { Workspaces } from "./workspaces.ts";

export interface HostsOptions {
  store: Store;
  agents: AgentSettings;
  backups: Backups;
  importers: Importers;
  /** The host that shares this server's data folder. */
  local: { id: string; name: string; key: string; workspace: string };
  currentBuild(): string;
  clock: Clock;
  onError(error: unknown): void;
}

/** Wires together the server's side of its hosts. */
export class Hosts {
  /** The list of hosts reads differently now. */
  readonly changed = new Listeners();
  readonly registry: Registry;
  readonly placing: Placing;
  readonly links: Links;
  readonly switchboard: Switchboard;
  readonly pairings: Pairings;
  readonly turns: Turns;
  readonly sessions: Sessions;
  readonly offers: Offers;
  readonly workspaces: Workspaces;
  readonly forks: Forks;
  readonly panes: Panes;
  readonly files: FileChanges;
  readonly transcripts: HostTranscripts;
  readonly #options: HostsOptions & Parts;
  readonly #stops: Cancel[];
  #isClosed = false;

  static async open(options: HostsOptions): Promise<Hosts> {
    const { id, name, key } = options.local;
    await options.store.hosts.registerLocal({ id, name, keyHash: hashOfSecret(key) });
    const hosts = new Hosts(options);
    await hosts.registry.announce();
    await hosts.turns.sweep();
    return hosts;
  }

  private constructor(options: HostsOptions) {
    const { store, agents, backups, local } = options;
    const onError = (error: unknown): void => void (this.#isClosed || options.onError(error));
    const registry = new Registry({ ...options, localId: local.id });
    const links = new Links({
      ...{ ...options, registry, onError },
      answersFor: (host) => this.#answersFor(host),
      ordersFor: (host) => this.#ordersFor(host),
    });
    this.registry = registry;
    this.links = links;
    this.placing = new Placing(store, registry);
    this.switchboard = new Switchboard(store, registry, links);
    const parts = { ...options, registry, links, placing: this.placing, switchboard: this.switchboard, onError };
    this.#options = parts;
    this.turns = new Turns({ ...parts, placement: registry });
    this.pairings = new Pairings(parts, this.turns);
    this.sessions = new Sessions(parts, agents, backups);
    this.offers = new Offers(parts, agents);
    this.workspaces = new Workspaces(parts, local.workspace);
    this.forks = new Forks({ ...parts, sessions: this.sessions, workspaces: this.workspaces });
    this.panes = new Panes(parts);
    this.files = new FileChanges(parts);
    this.transcripts = new HostTranscripts({ ...parts, workspaces: this.workspaces });

    let listed = "";
    this.#stops = [
      registry.changed.add(() => {
        const now = JSON.stringify(
          this.list().map((host) => ({ ...host, lastHeardAt: host.online || host.lastHeardAt })),
        );
        if (now !== listed) this.changed.emit();
        listed = now;
      }),
      links.linked.add((host) => {
        void this.turns.sweep();
        this.workspaces.review(host).catch(onError);
      }),
      store.events.deleted.add((id) => void this.sessions.endAgent(id, { keepsFiles: false }).catch(onError)),
      store.events.trashed.add((id) => {
        this.sessions.endAgent(id, { keepsFiles: true }).catch(onError);
        this.panes.changed.emit();
      }),
    ];
  }

  list(): Host[] {
    return this.registry.all.map((host) => this.registry.describe(host));
  }

  /** The hosts go on, with whatever they are running. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const stop of this.#stops) stop();
    this.registry.localVariables = undefined;
    this.turns.close();
    this.switchboard.close();
    await this.links.close();
  }

  async #ordersFor(host: HostRow): Promise<Orders> {
    const { store } = this.#options;
    const [turns, openPaneIds, follow] = await Promise.all([
      store.hosts.listTurns(host.id),
      store.panes.listOpenIds(host.id),
      readFollowedRoots(store.settings, host),
    ]);
    return { name: host.name, turns, openPaneIds, follow: follow ?? [] };
  }

  #answersFor(host: HostRow): Handlers<ServerCalls> {
    const held = new HeldTurns(host, { ...this.#options, turns: this.turns });
    return {
      beginTurn: (input) => held.begin(input),
      openTurn: async (input) => {
        await this.placing.reach(host, input.conversationId);
        await this.turns.openUnprompted(input);
      },
      readSteer: (input) => held.readSteer(input),
      writeTurns: (input) => held.writeAll(input),
      noteDelivery: (input) => held.noteDelivery(input),
      readAttachment: async ({ conversationId, attachmentId, part }) => {
        await this.placing.reach(host, conversationId);
        return this.#options.store.attachments.readPart({ conversationId, userId: null }, attachmentId, part);
      },
      ...this.sessions.answersFor(host),
      ...this.offers.answersFor(host),
      ...this.forks.answersFor(host),
      ...this.panes.answersFor(host),
      ...this.files.answers,
      ...backupAnswers(host, this.#options),
    };
  }
}
