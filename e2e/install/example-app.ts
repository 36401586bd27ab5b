import { execFile, spawn } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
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

const DOCS = readFileSync(join(ROOT, "docs/libraries.md"), "utf8");
export const DOCS_CODE = [...DOCS.matchAll(/```tsx?\n(.*?)```/gs)].map(([, code]) => code);
export const codeWith = (words) => DOCS_CODE.find((code) => code.includes(words));

/** What is installed in place of the example's own versions, for each version of the AI SDK. */
const AI_SDK = { 6: ["ai@6.0.357", "@ai-sdk/react@3.0.349", "@ai-sdk/openai-compatible@2"], 7: [] };
/** For the tests of the other libraries. */
const EXTRAS = ["@tanstack/react-query@5", "esbuild@0.28", "tsx@4"];

/**
 * A production build of the example outside the workspace, on the packed libraries, with the files of `overlay/` added.
 * Its page reaches Rejoin through a faulty link.
 */
export class ExampleApp {
  folder = makeScratchFolder();

  async setUp(aiSdk) {
    this.port = await freePort();
    this.url = `http://127.0.0.1:${this.port}`;
    await this.#build(aiSdk);
    this.model = await MockModel.start();
    this.rejoin = await TestServer.start({}, ["--allow-origin", this.url]);
    this.token = (await this.rejoin.api("POST", "/users", { name: "Bakery" })).token;
    this.network = await FaultProxy.start(this.rejoin.url);
  }

  async #build(aiSdk) {
    const sources = ["examples/ai-chat", "e2e/install/overlay/all", `e2e/install/overlay/ai-sdk-${aiSdk}`];
    const filter = (path) => !/[\\/](node_modules|\.next)$/.test(path);
    for (const source of sources.map((path) => join(ROOT, path)).filter(existsSync))
      cpSync(source, this.folder, { recursive: true, filter });
    writeFileSync(join(this.folder, "app/order/[id]/order.tsx"), `"use client";\n${codeWith("<RejoinProvider")}`);
    const packed = join(this.folder, "packed");
    await this.run("npx", ["tsx", "scripts/pack-libraries.ts", packed], { cwd: ROOT });
    const wanted = [...readdirSync(packed).map((name) => join(packed, name)), ...AI_SDK[aiSdk], ...EXTRAS];
    await this.run("npm", ["install", "--ignore-scripts", "--no-audit", "--prefer-offline", ...wanted]);
    await this.run("npm", ["run", "build"]);
  }

  async run(program, args, { cwd = this.folder, env = {} } = {}) {
    // Without what `npm test` says of the workspace.
    const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(config_local|package)/.test(name));
    const options = { cwd, env: { ...Object.fromEntries(inherited), NEXT_TELEMETRY_DISABLED: "1", ...env } };
    try {
      return (await promisify(execFile)(program, args, options)).stdout;
    } catch (error) {
      throw new Error(`${error.message}\n${error.stdout}`);
    }
  }

  /** In place of the one that is running. */
  async startBackend({ isServerless = false } = {}) {
    await this.killBackend();
    const env = {
      HOME: this.folder,
      NEXT_TELEMETRY_DISABLED: "1",
      PORT: this.port,
      MODEL_URL: this.model.url,
      REJOIN_URL: this.rejoin.url,
      REJOIN_PUBLIC_URL: this.network.url,
      REJOIN_TOKEN: this.token,
    };
    const host = isServerless ? ["--import", "./serverless-host.js"] : [];
    const next = ["node_modules/next/dist/bin/next", "start", "--hostname", "127.0.0.1"];
    this.backend = spawn(process.execPath, [...host, ...next], { cwd: this.folder, env });
    await untilPrinted(this.backend, /Ready/);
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
