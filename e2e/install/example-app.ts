import { execFile, spawn } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import {
  endChild,
  FaultProxy,
  freePort,
  MockModel,
  makeScratchFolder,
  removeFolder,
  TestServer,
  untilPrinted,
} from "@rejoin/testing";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A copy of the example outside the workspace, on the packed libraries. Its page reaches Rejoin through a faulty link. */
export class ExampleApp {
  folder = makeScratchFolder();

  async setUp() {
    this.port = await freePort();
    this.url = `http://127.0.0.1:${this.port}`;
    this.model = await MockModel.start();
    this.rejoin = await TestServer.start({}, ["--allow-origin", this.url]);
    this.token = (await this.rejoin.api("POST", "/users", { name: "Bakery" })).token;
    this.network = await FaultProxy.start(this.rejoin.url);

    cpSync(join(ROOT, "examples/ai-chat"), this.folder, { recursive: true });
    const packed = join(this.folder, "packed");
    await this.run("npx", ["tsx", "scripts/pack-libraries.ts", packed], ROOT);
    const files = readdirSync(packed).map((name) => join(packed, name));
    await this.run("npm", ["install", "--ignore-scripts", "--no-audit", "--prefer-offline", ...files]);
    await this.run("npm", ["run", "build"]);
    const script = join(this.folder, "public/dist/page.js");
    writeFileSync(script, readFileSync(script, "utf8").replace("http://127.0.0.1:4280", this.network.url));
    await this.startBackend();
  }

  async run(program, args, cwd = this.folder) {
    // Without what `npm test` says of the workspace.
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^npm_(config_local|package)/.test(name)),
    );
    try {
      return (await promisify(execFile)(program, args, { cwd, env })).stdout;
    } catch (error) {
      throw new Error(`${error.message}\n${error.stdout}`);
    }
  }

  async startBackend() {
    const settings = {
      PORT: this.port,
      MODEL_URL: this.model.url,
      REJOIN_URL: this.rejoin.url,
      REJOIN_TOKEN: this.token,
    };
    const options = { cwd: this.folder, env: { HOME: this.folder, ...settings } };
    this.backend = spawn(process.execPath, ["--import", "tsx", "server.ts"], options);
    await untilPrinted(this.backend, /Open http/);
  }

  killBackend() {
    return endChild(this.backend, "SIGKILL");
  }

  async destroy() {
    await Promise.all([this.killBackend(), this.rejoin?.destroy()]);
    this.network?.close();
    this.model?.close();
    removeFolder(this.folder);
  }
}
