import { createServer } from "node:https";
import type { Socket } from "node:net";
import { createProxyServer } from "httpxy";
import { generate } from "selfsigned";
import { listenOnLoopback } from "./scratch.ts";

/** A name that is reserved for testing. The browser is told that it is loopback. */
export const PUBLIC_HOST = "rejoin.test";

export interface TlsProxy {
  url: string;
  /** Set afterwards, since the server has to be told the proxy's URL when it starts. */
  target: string;
  close(): void;
}

/** A reverse proxy that ends TLS, with a certificate made on the spot. Some proxies pass `Host` on, and some rewrite it. */
export async function startTlsProxy(rewriteHost: boolean): Promise<TlsProxy> {
  const { private: key, cert } = await generate([{ name: "commonName", value: PUBLIC_HOST }], { algorithm: "sha256" });
  const forward = createProxyServer({ xfwd: true, changeOrigin: rewriteHost });
  const server = createServer({ key, cert }, (request, response) =>
    forward.web(request, response, { target: proxy.target }).catch(() => response.destroy()),
  ).on("upgrade", (request, socket: Socket, head) =>
    forward.ws(request, socket, { target: proxy.target }, head).catch(() => socket.destroy()),
  );
  const url = `https://${PUBLIC_HOST}:${await listenOnLoopback(server)}`;
  const proxy: TlsProxy = { url, target: "", close: () => server.close().closeAllConnections() };
  return proxy;
}
