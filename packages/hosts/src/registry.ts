import { nextOrAbort } from "@rejoin/link";
import { type Clock, HOST_AWAY, type Host, isCodingAgent, Listeners, RejoinError } from "@rejoin/protocol";
import { type ConversationRow, coalesced, type HostRow, type Store } from "@rejoin/store";
import type { Placement } from "@rejoin/turns";

/** For a local host that is starting. */
export const LOCAL_PATIENCE_MS = 15_000;
/** One request can ask for that host several times, and two waits would outlast its caller. */
const GIVEN_UP_MS = 5000;

export const hostAway = ({ name }: HostRow): RejoinError =>
  new RejoinError("upstream_failure", `${name} is not connected.`, { reason: HOST_AWAY });

export interface RegistryOptions {
  store: Store;
  localId: string;
  /** The mark of the program that a new host would run. */
  currentBuild(): string;
  clock: Clock;
}

/** This server's copy of the hosts' rows, and which of them can be reached. */
export class Registry implements Placement {
  /** The rows have been read again, or a link has come or gone. */
  readonly changed = new Listeners();
  /** The ids of the links whose sockets this server holds, by host. */
  readonly linksHere = new Map<string, string>();
  /** This server is going, so its local host is given no new turn. */
  isDraining = false;
  /** Set by whoever keeps the local host running, to the mark of the variables that a new one would get. */
  localVariables: string | undefined;
  readonly #options: RegistryOptions;
  #rows: HostRow[] = [];
  #gaveUpAt = Number.NEGATIVE_INFINITY;

  constructor(options: RegistryOptions) {
    this.#options = options;
  }

  readonly refresh = coalesced(async () => {
    this.#rows = await this.#options.store.hosts.list();
    this.changed.emit();
  });

  get all(): HostRow[] {
    return this.#rows;
  }

  /** Tells other servers too. */
  async announce(): Promise<void> {
    await Promise.all([this.refresh(), this.#options.store.hints.send({ outdated: ["hosts"] })]);
  }

  find(id: string | null): HostRow | undefined {
    return this.#rows.find((row) => row.id === id);
  }

  /** By default, this server's own. */
  async get(given?: string | null): Promise<HostRow> {
    const id = given ?? this.#options.localId;
    if (!this.find(id)) await this.refresh();
    const host = this.find(id);
    if (!host) throw new RejoinError("not_found", "There is no such machine. It may have been removed.");
    return host;
  }

  /** Several servers on one machine share its name, and this server's own host is then preferred. */
  findByName(name: string | null): HostRow | undefined {
    const namesakes = this.#rows.filter((row) => row.name === name && row.keyHash);
    return namesakes.find(({ id }) => id === this.#options.localId) ?? namesakes[0];
  }

  isOwn({ id }: HostRow): boolean {
    return id === this.#options.localId;
  }

  /** Null if no server that is alive holds its socket. */
  linkOf({ id, linkId }: HostRow): string | null {
    const isHeld = (): boolean => this.#options.store.roster.others.some((other) => linkId?.startsWith(other.id));
    return this.linksHere.get(id) ?? (isHeld() ? linkId : null);
  }

  /** Gives its latest row. This server's own host is waited for, since that is never away for long. */
  async settled(host: HostRow): Promise<HostRow> {
    const latest = (): HostRow => this.find(host.id) ?? host;
    const isReady = (): boolean => latest().linkId !== null && this.linkOf(latest()) === latest().linkId;
    if (!this.isOwn(host) || this.localVariables === undefined || isReady()) return latest();
    const { clock } = this.#options;
    if (Math.abs(clock.now() - this.#gaveUpAt) < GIVEN_UP_MS) return latest();
    const patience = new AbortController();
    const cancel = clock.after(LOCAL_PATIENCE_MS, () => patience.abort());
    while (!isReady() && !patience.signal.aborted) await nextOrAbort(this.changed, patience.signal);
    cancel();
    if (!isReady()) this.#gaveUpAt = clock.now();
    return latest();
  }

  /** The model's key stays on the server's own machine, so that is where an agent that only talks is run. */
  hostFor({ agent, hostId }: Pick<ConversationRow, "agent" | "hostId">): HostRow | undefined {
    const host = this.find(isCodingAgent(agent) ? hostId : this.#options.localId);
    return host && this.linkOf(host) && !(this.isDraining && this.isOwn(host)) ? host : undefined;
  }

  isLinkedHere(hostId: string): boolean {
    return this.linksHere.has(hostId);
  }

  describe(host: HostRow): Host {
    const { id, name, facts, heardAt } = host;
    const { currentBuild, clock } = this.#options;
    const online = this.linkOf(host) !== null;
    const local = this.isOwn(host);
    const variables = (local && this.localVariables) || facts?.variables;
    const outdated = facts !== null && (facts.build !== currentBuild() || facts.variables !== variables);
    const lastHeardAt = (online ? new Date(clock.now()) : heardAt)?.toISOString() ?? null;
    return {
      id,
      name,
      online,
      local,
      lastHeardAt,
      outdated,
      tokenExpiresAt: host.tokenExpiresAt?.toISOString() ?? null,
    };
  }
}
