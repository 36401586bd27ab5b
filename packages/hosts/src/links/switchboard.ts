import {
  type Arguments,
  type FrameToHost,
  type HostCall,
  type HostCalls,
  type HostReply,
  hostCalls,
  PendingCalls,
} from "@rejoin/link";
import { type Cancel, CLOSE_GOING_AWAY, CLOSE_NORMAL, HOST_AWAY, newId, RejoinError } from "@rejoin/protocol";
import type { HostRow, Store } from "@rejoin/store";
import { hostAway, type Registry } from "../registry.ts";
import type { AddressedFrame } from "./host-link.ts";
import type { Links } from "./links.ts";

const TOPIC = "hosts";

export interface ViewPeer {
  send(text: string): void;
  close(code: number, reason: string): void;
}

export interface View {
  receive(text: string): void;
  close(code: number, reason: string): void;
  end(): void;
}

/** What this server has under way through one link, wherever its socket is. */
interface Line {
  host: HostRow;
  calls: PendingCalls<HostCalls>;
  views: Map<string, ViewPeer>;
}

/** Between a server that asks and the one that holds the socket. With no frame, the link has gone. */
type Relayed = { linkId: string; from: string } & ({ toHost: FrameToHost } | { fromHost?: AddressedFrame });

/** Carries calls and panes' bytes to any host: down its socket, or through the server that holds that. */
export class Switchboard {
  readonly #store: Store;
  readonly #registry: Registry;
  readonly #links: Links;
  /** By link id. */
  readonly #lines = new Map<string, Line>();
  readonly #stops: Cancel[];

  constructor(store: Store, registry: Registry, links: Links) {
    this.#store = store;
    this.#registry = registry;
    this.#links = links;
    this.#stops = [
      links.frames.add(({ linkId, frame }) => this.#route(linkId, frame)),
      registry.changed.add(() => {
        for (const [linkId, { host }] of this.#lines) {
          const row = registry.find(host.id);
          if (!row || registry.linkOf(row) !== linkId) this.#drop(linkId);
        }
      }),
      store.relay.listen<Relayed>(TOPIC, (relayed) => this.#hear(relayed)),
      store.relay.broken.add(() => this.#startOver()),
    ];
  }

  /** Fails, with the reason `HOST_AWAY`, if the host is not connected or its link is lost meanwhile. */
  async call<Name extends HostCall>(
    host: HostRow,
    name: Name,
    input: Arguments<HostCalls, Name>,
  ): Promise<HostReply<Name>> {
    return (await this.#lineTo(host)).line.calls.make(name, input);
  }

  /** Gives undefined for a host that is away. */
  tryCall<Name extends HostCall>(
    host: HostRow,
    name: Name,
    input: Arguments<HostCalls, Name>,
  ): Promise<HostReply<Name> | undefined> {
    return this.call(host, name, input).catch((error) =>
      RejoinError.from(error).reason === HOST_AWAY ? undefined : Promise.reject(error),
    );
  }

  /** Fails as a call does. What it gives joins a socket to the pane. */
  async reachPane(host: HostRow, paneId: string): Promise<(peer: ViewPeer) => View> {
    const { linkId, line } = await this.#lineTo(host);
    return (peer) => {
      const id = this.#store.roster.id + newId(12);
      const end = (): void => void (line.views.delete(id) && this.#send(linkId, { type: "view.close", id }));
      line.views.set(id, peer);
      if (this.#lines.get(linkId) === line) this.#send(linkId, { type: "view.open", id, paneId });
      else peer.close(CLOSE_GOING_AWAY, "try again");
      return {
        receive: (text) => void (line.views.has(id) && this.#send(linkId, { type: "view.text", id, text })),
        close(code, reason) {
          peer.close(code, reason);
          end();
        },
        end,
      };
    };
  }

  close(): void {
    for (const stop of this.#stops) stop();
    for (const linkId of this.#lines.keys()) this.#drop(linkId);
  }

  async #lineTo(given: HostRow): Promise<{ linkId: string; line: Line }> {
    const { roster, hints } = this.#store;
    const host = await this.#registry.settled(given);
    const linkId = this.#registry.linkOf(host);
    if (!linkId) throw hostAway(host);
    if (!linkId.startsWith(roster.id) && !hints.isHearing) {
      const message = `${host.name} is connected to another server, which this one cannot hear. See "rejoin doctor".`;
      throw new RejoinError("upstream_failure", message, { reason: HOST_AWAY });
    }
    const line = this.#lines.get(linkId) ?? {
      host,
      calls: new PendingCalls(hostCalls, (frame) => this.#send(linkId, frame), roster.id),
      views: new Map(),
    };
    this.#lines.set(linkId, line);
    return { linkId, line };
  }

  #send(linkId: string, toHost: FrameToHost): void {
    const holder = this.#serverOf(linkId);
    if (holder !== this.#store.roster.id) this.#relay(holder, { linkId, toHost });
    else if (!this.#links.send(linkId, toHost)) this.#drop(linkId);
  }

  #route(linkId: string, fromHost: AddressedFrame): void {
    const { roster } = this.#store;
    const asker = this.#serverOf(fromHost.id);
    if (asker === roster.id) this.#deliver(linkId, fromHost);
    else if (roster.others.some(({ id }) => id === asker)) this.#relay(asker, { linkId, fromHost });
    else if (fromHost.type === "view.text") this.#links.send(linkId, { type: "view.close", id: fromHost.id });
  }

  #hear(relayed: Relayed): void {
    const { linkId, from } = relayed;
    if ("toHost" in relayed) {
      if (!this.#links.send(linkId, relayed.toHost)) this.#relay(from, { linkId });
    } else if (relayed.fromHost) this.#deliver(linkId, relayed.fromHost);
    else this.#drop(linkId);
  }

  #deliver(linkId: string, frame: AddressedFrame): void {
    const line = this.#lines.get(linkId);
    const peer = line?.views.get(frame.id);
    if (frame.type === "reply") line?.calls.settle(frame);
    else if (frame.type === "view.close") {
      line?.views.delete(frame.id);
      peer?.close(frame.isFinal ? CLOSE_NORMAL : CLOSE_GOING_AWAY, frame.isFinal ? "ended" : "try again");
    } else if (peer) peer.send(frame.text);
    else this.#send(linkId, { type: "view.close", id: frame.id });
  }

  /** A pane that has missed a key or some output must be drawn again, and a call may never be answered. */
  #startOver(): void {
    const { roster } = this.#store;
    for (const linkId of this.#lines.keys()) if (!linkId.startsWith(roster.id)) this.#drop(linkId);
    for (const linkId of this.#registry.linksHere.values())
      for (const { id } of roster.others) this.#relay(id, { linkId });
  }

  #drop(linkId: string): void {
    const line = this.#lines.get(linkId);
    if (!line) return;
    this.#lines.delete(linkId);
    line.calls.failAll(hostAway(line.host));
    for (const peer of line.views.values()) peer.close(CLOSE_GOING_AWAY, "its machine is not connected");
    line.views.clear();
  }

  #relay(to: string, message: { linkId: string; toHost?: FrameToHost; fromHost?: AddressedFrame }): void {
    this.#store.relay.send(to, TOPIC, { ...message, from: this.#store.roster.id });
  }

  #serverOf(id: string): string {
    return id.slice(0, this.#store.roster.id.length);
  }
}
