import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { ClientFrame, ServerFrame } from "@rejoin/protocol";
import { WebSocket, WebSocketServer } from "ws";
import { listenOnLoopback } from "./scratch.ts";

interface Link {
  client: WebSocket;
  server: WebSocket;
  stalled: boolean;
}

/** A reply that the server has given and the client has not yet got. */
export interface HeldReply {
  /** Resolves once the server has answered. */
  answered: Promise<void>;
  release(): void;
}

/** Stands between a client and a server, and breaks the link in the ways that networks do. */
export class FaultProxy {
  url = "";
  /** Everything that has passed, or has been dropped on the way. */
  readonly fromClient: ClientFrame[] = [];
  readonly fromServer: ServerFrame[] = [];
  /** As "GET /path?query". */
  readonly requests: string[] = [];
  /** The snapshot grants that requests have carried. */
  readonly snapshotGrants: string[] = [];
  /** The bodies of the API's replies. */
  readonly replies: string[] = [];
  socketsOpened = 0;
  /** As a proxy does that passes only plain HTTP. */
  blocksSockets = false;
  /** What the client gets in place of each frame from the server; null drops it. */
  tamper: (frame: ServerFrame) => object | null = (frame) => frame;
  /** Requests that match are answered 503, and never reach the server. */
  failing: RegExp | null = null;
  /** Requests that match reach the server, and their replies are lost. */
  losingReplies: RegExp | null = null;
  /** What the client gets in place of the page's own text files, as if the server had another build. */
  rewrite: ((text: string, path: string) => string) | null = null;

  readonly #target: string;
  readonly #http = createServer((incoming, outgoing) =>
    this.#forward(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  readonly #upgrader = new WebSocketServer({ noServer: true });
  readonly #links = new Set<Link>();
  readonly #holds: { pattern: RegExp; onAnswer(): void; released: Promise<void> }[] = [];
  #down = false;

  static async start(target: string): Promise<FaultProxy> {
    const proxy = new FaultProxy(target);
    proxy.url = `http://127.0.0.1:${await listenOnLoopback(proxy.#http)}`;
    return proxy;
  }

  private constructor(target: string) {
    this.#target = target;
    this.#http.on("upgrade", (incoming, socket, head) => this.#upgrade(incoming, socket, head));
  }

  /** Closes every socket, and refuses the API until `restore`. The page's own files still load, so it can be reloaded. */
  cut(): void {
    this.#down = true;
    for (const { client, server } of this.#links) for (const socket of [client, server]) socket.terminate();
  }

  /** Ends every fault but a stall. */
  restore(): void {
    this.#down = false;
    this.tamper = (frame) => frame;
    this.failing = null;
    this.losingReplies = null;
  }

  /** The sockets that are open now pass nothing more, not even a close, as after a sleep. New ones work. */
  stall(): void {
    for (const link of this.#links) link.stalled = true;
  }

  /** Holds back the reply to the next request that matches. */
  hold(pattern: RegExp): HeldReply {
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const answered = new Promise<void>((onAnswer) => this.#holds.push({ pattern, onAnswer, released }));
    return { answered, release };
  }

  /** Sends a frame to the server as if the client had. */
  sendAsClient(frame: ClientFrame): void {
    for (const { server, stalled } of this.#links) if (!stalled) server.send(JSON.stringify(frame));
  }

  close(): void {
    this.cut();
    this.#http.close().closeAllConnections();
  }

  async #forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { method, url = "", headers } = incoming;
    const line = `${method} ${url}`;
    this.requests.push(line);
    this.snapshotGrants.push(...(incoming.headersDistinct["rejoin-snapshot"] ?? []));
    if (this.#down && url.startsWith("/api/")) throw new Error("The link is cut.");
    if (this.failing?.test(line)) return void outgoing.writeHead(503).end();
    const holdIndex = this.#holds.findIndex(({ pattern }) => pattern.test(line));
    const [hold] = holdIndex < 0 ? [] : this.#holds.splice(holdIndex, 1);

    const { rewrite } = this;
    if (rewrite || url.startsWith("/api/")) delete headers["accept-encoding"];
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      incoming.pipe(request(this.#target + url, { method, headers, agent: false }, resolve).on("error", reject));
    });
    let body = await buffer(answer);
    if (rewrite && /html|json|javascript/.test(answer.headers["content-type"] ?? "")) {
      body = Buffer.from(rewrite(String(body), url));
      delete answer.headers["content-length"];
    }
    if (url.startsWith("/api/")) this.replies.push(String(body));
    hold?.onAnswer();
    await hold?.released;
    if (this.losingReplies?.test(line)) throw new Error("The reply is lost.");
    outgoing.writeHead(answer.statusCode ?? 502, answer.headers).end(body);
  }

  #upgrade(incoming: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on("error", () => socket.destroy());
    if (this.#down || this.blocksSockets) {
      socket.destroy();
      return;
    }
    const { host, origin, cookie, authorization, "sec-websocket-protocol": offered } = incoming.headers;
    const headers = Object.fromEntries(
      Object.entries({ host, origin, cookie, authorization }).filter(([, value]) => value),
    );
    const server = new WebSocket(this.#target.replace("http", "ws") + incoming.url, offered?.split(/, */), { headers });
    server.on("error", () => socket.destroy());
    server.on("open", () => {
      this.#upgrader.handleUpgrade(incoming, socket, head, (client) => this.#join({ client, server, stalled: false }));
      if (this.#down) this.cut();
    });
  }

  #join(link: Link): void {
    const { client, server } = link;
    this.socketsOpened++;
    this.#links.add(link);
    client.on("message", (data) => {
      if (link.stalled) return;
      this.fromClient.push(JSON.parse(String(data)));
      server.send(String(data));
    });
    server.on("message", (data) => {
      if (link.stalled) return;
      const frame = JSON.parse(String(data));
      this.fromServer.push(frame);
      const delivered = this.tamper(frame);
      if (delivered) client.send(JSON.stringify(delivered));
    });
    client.on("error", () => {}).on("close", () => link.stalled || server.terminate());
    server.on("close", (code) => {
      if (link.stalled) return;
      this.#links.delete(link);
      if (code >= 4000) client.close(code);
      else client.terminate();
    });
  }
}
