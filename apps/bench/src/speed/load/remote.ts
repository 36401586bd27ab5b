// Calls the functions of a module that runs in a process of its own.
import { fork } from "node:child_process";
import { endChild } from "@rejoin/testing";

// biome-ignore lint/suspicious/noExplicitAny: only `any` lets functions with any parameters fit.
type Functions = Record<string, (...args: any[]) => unknown>;

export interface Remote<Api extends Functions> {
  pid: number;
  /** Rejects if the process ends, as it does on any error. */
  call<Name extends keyof Api>(name: Name, ...args: Parameters<Api[Name]>): Promise<Awaited<ReturnType<Api[Name]>>>;
  end(): Promise<void>;
}

export function startRemote<Api extends Functions>(module: URL, args: string[]): Remote<Api> {
  const child = fork(module, args, { execArgv: ["--import", import.meta.resolve("tsx")] });
  const waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  const failure = new Error(`${module.pathname.split("/").at(-1)} ${args[0]} has failed. Its error is above.`);
  let lastId = 0;
  child.on("message", ({ id, result }: { id: number; result: never }) => {
    waiting.get(id)?.resolve(result);
    waiting.delete(id);
  });
  child.on("exit", () => {
    for (const { reject } of waiting.values()) reject(failure);
  });
  return {
    pid: child.pid ?? Number.NaN,
    call: (name, ...args) =>
      new Promise((resolve, reject) => {
        waiting.set(++lastId, { resolve, reject });
        child.send({ id: lastId, name, args }, (error) => error && reject(failure));
      }),
    end: () => endChild(child, "SIGKILL"),
  };
}

export function serveRemote(api: Functions): void {
  process.on("message", async ({ id, name, args }: { id: number; name: string; args: unknown[] }) => {
    process.send?.({ id, result: await api[name]?.(...args) });
  });
  process.on("disconnect", () => process.exit());
}
