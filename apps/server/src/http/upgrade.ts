import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { Accept, WebSocketEndpoint } from "@rejoin/gateway";
import { HOST_KEY_PREFIX, HOST_SOCKET_PATH } from "@rejoin/link";
import { CLOSE_UNAUTHENTICATED, Id, PANE_SOCKET_PREFIX, RejoinError, validate } from "@rejoin/protocol";
import type { Services } from "../services.ts";
import { findSecret } from "./find-secret.ts";

type UpgradeHandler = (request: IncomingMessage, socket: Duplex, head: Buffer) => Promise<void>;

export function upgradeHandler(services: Services, sockets: WebSocketEndpoint): UpgradeHandler {
  const { identity, site, socketLimit } = services;
  return async (request, socket, head) => {
    // Node has let go of the socket, and an error with no listener would end the process.
    socket.on("error", () => socket.destroy());
    try {
      site.checkHost(request.headers);
      const headers = site.admit(request.headers);
      const [path = ""] = request.url?.split("?") ?? [];
      const secret = findSecret(headers, identity.cookieName);
      if (path === "/ws") {
        const caller = await identity.identify(secret);
        // One that has closed meanwhile would never give its place back.
        if (socket.destroyed) return;
        socket.on("close", socketLimit.take(caller));
        return sockets.upgrade(request, socket, head, caller);
      }
      if (path === HOST_SOCKET_PATH) return sockets.handOver(request, socket, head, await acceptHost(secret, services));
      if (!path.startsWith(PANE_SOCKET_PREFIX)) throw new RejoinError("not_found", "The websocket is at /ws.");
      const paneId = validate(Id, path.slice(PANE_SOCKET_PREFIX.length), "paneId");
      sockets.handOver(request, socket, head, await acceptViewer(paneId, secret, services));
    } catch (thrown) {
      const error = RejoinError.from(thrown);
      const status = `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`;
      const retry = error.code === "rate_limited" ? "Retry-After: 1\r\n" : "";
      const body = JSON.stringify({ error: error.toWire() });
      socket.end(`${status}\r\n${retry}Connection: close\r\nContent-Type: application/json\r\n\r\n${body}`, () =>
        socket.destroy(),
      );
    }
  };
}

/** A refused upgrade looks like any outage, so a host whose key is no good is let in to be told so. */
async function acceptHost(secret: string | undefined, { hosts }: Services): Promise<Accept> {
  // A proxy may have dropped it, and the host must not take that for its removal.
  if (!secret?.startsWith(HOST_KEY_PREFIX)) throw new RejoinError("unauthenticated", "No host's key has arrived.");
  const host = await hosts.pairings.findByKey(secret);
  if (host) return (peer) => hosts.links.accept(host, peer);
  return (peer) => {
    peer.close(CLOSE_UNAUTHENTICATED, "unknown host");
    return { receive() {}, close() {}, end() {} };
  };
}

/** `rejoin run` on a paired machine comes with that host's key. */
async function acceptViewer(paneId: string, secret: string | undefined, services: Services): Promise<Accept> {
  const { hosts, identity, gateway } = services;
  const host = await hosts.pairings.findByKey(secret);
  if (host) return hosts.panes.reach(paneId, host);
  const caller = await identity.identify(secret);
  if (!caller.isOwner) throw new RejoinError("forbidden", "Only the server's owner may use a terminal.");
  const open = await hosts.panes.reach(paneId);
  return (peer) => {
    const view = open(peer);
    const stopWatching = gateway.watchCredential(caller, () => view.close(CLOSE_UNAUTHENTICATED, "signed out"));
    return {
      ...view,
      end() {
        stopWatching();
        view.end();
      },
    };
  };
}
