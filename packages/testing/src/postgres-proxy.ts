import { connect, createServer, type Socket } from "node:net";
import { listenOnLoopback } from "./scratch.ts";

/** Stands between a server and PostgreSQL, and keeps notifications from it. */
export class PostgresProxy {
  url = "";
  /** As behind a transaction pooler: LISTEN succeeds, and nothing is ever heard. */
  isDeaf = false;
  listens = 0;
  readonly #sockets = new Set<Socket>();
  readonly #listening = new Set<Socket>();
  readonly #server = createServer();

  static async start(databaseUrl: string): Promise<PostgresProxy> {
    const proxy = new PostgresProxy();
    const url = new URL(databaseUrl);
    const port = Number(url.port);
    proxy.#server.on("connection", (client) => proxy.#join(client, connect(port, "127.0.0.1")));
    url.port = `${await listenOnLoopback(proxy.#server)}`;
    proxy.url = url.href;
    return proxy;
  }

  /** The connections that are listening now pass nothing more, and stay open. */
  silenceListeners(): void {
    for (const database of this.#listening) database.unpipe();
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy();
    this.#server.close();
  }

  #join(client: Socket, database: Socket): void {
    for (const socket of [client, database]) {
      this.#sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => (socket === client ? database : client).destroy());
    }
    database.pipe(client);
    client.on("data", (bytes: Buffer) => {
      const at = bytes.indexOf("listen ");
      if (at >= 0) {
        this.listens++;
        this.#listening.add(database);
        if (this.isDeaf) bytes.write("_", at + "listen ".length);
      }
      database.write(bytes);
    });
  }
}
