import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { endChild, untilPrinted } from "../child.ts";
import { makeScratchFolder, removeFolder } from "../scratch.ts";

/** It keeps the namespace alive, and passes a port of its loopback on to a socket file. */
const KEEPER = `const net = require("node:net");
  const [port, file] = process.argv.slice(1);
  net.createServer((near) => require("node:stream").pipeline(near, net.connect(file), near, () => {}))
    .listen(port, "127.0.0.1", () => console.log("up"));`;

let count = 0;

/**
 * A network namespace, joined to this one by a cable that can be pulled. Use it only inside the namespace that
 * run-with-agents.ts makes, where its addresses can clash with nothing.
 */
export class OtherNetwork {
  /** This side's address, as the other side reaches it. */
  readonly nearAddress: string;
  readonly #keeper: ChildProcess;
  readonly #cable = `cable${process.pid % 100_000}x${count++}`;
  readonly #folder: string;
  readonly #relay: Server;

  /** `sharedPort`, of this side's loopback, is on the other side's too, with or without the cable. */
  static async start(sharedPort: number): Promise<OtherNetwork> {
    const folder = makeScratchFolder();
    const file = join(folder, "shared");
    const relay = createServer((far) => {
      const near = connect(sharedPort, "127.0.0.1");
      for (const [from, to] of [
        [far, near],
        [near, far],
      ] as const)
        from.on("error", () => to.destroy()).pipe(to);
    });
    await once(relay.listen(file), "listening");
    const inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", process.execPath, "-e", KEEPER];
    const keeper = spawn("unshare", ["--net", ...inside, `${sharedPort}`, file]);
    await untilPrinted(keeper, /^up/);
    return new OtherNetwork(keeper, folder, relay);
  }

  private constructor(keeper: ChildProcess, folder: string, relay: Server) {
    this.#keeper = keeper;
    this.#folder = folder;
    this.#relay = relay;
    const subnet = `10.${(keeper.pid ?? 0) % 250}.${count}`;
    this.nearAddress = `${subnet}.1`;
    run(`ip link add ${this.#cable} type veth peer name far netns ${keeper.pid}`);
    run(`ip address add ${this.nearAddress}/24 dev ${this.#cable}`);
    run(`${this.launcher.join(" ")} ip address add ${subnet}.2/24 dev far`);
    run(`${this.launcher.join(" ")} ip link set far up`);
    this.plugIn();
  }

  /** The words that run a command on the other side. */
  get launcher(): string[] {
    return ["nsenter", `--net=/proc/${this.#keeper.pid}/ns/net`];
  }

  /** Neither side is told. */
  unplug(): void {
    run(`ip link set ${this.#cable} down`);
  }

  plugIn(): void {
    run(`ip link set ${this.#cable} up`);
  }

  async close(): Promise<void> {
    await endChild(this.#keeper, "SIGKILL");
    this.#relay.close();
    removeFolder(this.#folder);
  }
}

function run(line: string): void {
  const [program = "", ...args] = line.split(" ");
  execFileSync(program, args);
}
