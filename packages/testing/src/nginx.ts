import { type ChildProcess, spawn } from "node:child_process";
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endChild, untilPrinted } from "./child.ts";
import { UNPRIVILEGED } from "./postgres.ts";
import { requireDaemon } from "./programs.ts";
import { freePort, makeScratchFolder, removeFolder } from "./scratch.ts";

const TEMPORARY_FOLDERS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** A real nginx, which gives requests to its servers in turn. */
export class TestNginx {
  readonly url: string;
  readonly #folder = makeScratchFolder();
  #child: ChildProcess | undefined;

  static async start(...serverUrls: string[]): Promise<TestNginx> {
    const nginx = new TestNginx(await freePort(), serverUrls);
    await nginx.start();
    return nginx;
  }

  /** The `location` is the one that the docs give. */
  private constructor(port: number, serverUrls: string[]) {
    this.url = `http://127.0.0.1:${port}`;
    const config = `
      daemon off;
      pid nginx.pid;
      error_log stderr notice;
      events {}
      http {
        access_log off;
        ${TEMPORARY_FOLDERS.map((name) => `${name}_temp_path ${name};`).join(" ")}
        upstream rejoin { ${serverUrls.map((url) => `server ${new URL(url).host};`).join(" ")} }
        server {
          listen 127.0.0.1:${port};
          location / {
            proxy_pass http://rejoin;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
            proxy_set_header X-Forwarded-For $remote_addr;
            client_max_body_size 20m;
          }
        }
      }`;
    writeFileSync(join(this.#folder, "nginx.conf"), config);
    if (UNPRIVILEGED) chownSync(this.#folder, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  }

  async start(): Promise<void> {
    const args = ["-p", this.#folder, "-c", "nginx.conf", "-e", "stderr"];
    this.#child = spawn(requireDaemon("nginx"), args, { ...UNPRIVILEGED, env: {} });
    await untilPrinted(this.#child, /start worker process \d/);
  }

  /** It drops every connection at once. */
  stop(): Promise<void> {
    return endChild(this.#child, "SIGTERM");
  }

  async destroy(): Promise<void> {
    await this.stop();
    removeFolder(this.#folder);
  }
}
