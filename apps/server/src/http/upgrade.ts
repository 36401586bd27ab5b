import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocketEndpoint } from "@rejoin/gateway";
import { Id, PANE_SOCKET_PREFIX, RejoinError, validate } from "@rejoin/protocol";
import type { Services } from "../services.ts";
import { findSecret } from "./find-secret.ts";

type UpgradeHandler = (request: IncomingMessage, socket: Duplex, head: Buffer) => Promise<void>;

export function upgradeHandler({ identity, site, terminals }: Services, sockets: WebSocketEndpoint): UpgradeHandler {
  return async (request, socket, head) => {
    // Node has let go of the socket, and an error with no listener would end the process.
    socket.on("error", () => socket.destroy());
    try {
      site.checkHost(request.headers);
      const headers = site.admit(request.headers);
      const [path = ""] = request.url?.split("?") ?? [];
      const paneId =
        path.startsWith(PANE_SOCKET_PREFIX) && validate(Id, path.slice(PANE_SOCKET_PREFIX.length), "paneId");
      if (path !== "/ws" && !paneId) throw new RejoinError("not_found", "The websocket is at /ws.");
      const caller = await identity.identify(findSecret(headers, identity.cookieName));
      if (!paneId) return sockets.upgrade(request, socket, head, caller);
      if (!caller.isOwner) throw new RejoinError("forbidden", "Only the server's owner may use a terminal.");
      sockets.upgrade(request, socket, head, caller, (peer) => terminals.view(paneId, peer, caller.credentialId));
    } catch (thrown) {
      const error = RejoinError.from(thrown);
      const status = `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`;
      const body = JSON.stringify({ error: error.toWire() });
      socket.end(`${status}\r\nConnection: close\r\nContent-Type: application/json\r\n\r\n${body}`, () =>
        socket.destroy(),
      );
    }
  };
}
