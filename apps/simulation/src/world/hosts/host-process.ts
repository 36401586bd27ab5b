import type { Platform } from "@rejoin/client";
import { MAX_GATHER_MS, TurnRuns, Uplink } from "@rejoin/host";
import { answerCall, type Handlers, type HostCalls, type HostFacts, hostCalls } from "@rejoin/link";
import type { Clock } from "@rejoin/protocol";
import type { AgentLog } from "../../checks/agent-log.ts";
import type { Cluster } from "../cluster.ts";
import { BUILD, HOST_KEY } from "../fixtures.ts";
import type { Hardware } from "../hardware.ts";
import type { World } from "../world.ts";
import { countingAgent } from "./counting-agent.ts";
import { HostSocket } from "./host-socket.ts";

const MAX_BACKOFF_MS = 2000;
const FACTS: HostFacts = {
  build: BUILD,
  variables: "",
  instance: "",
  home: "/",
  roots: [],
  agents: [],
  panesUnavailable: null,
};
/** The only call that a server makes of it here. */
const HANDLERS = { findProject: async () => null } as unknown as Handlers<HostCalls>;

export interface Surroundings {
  world: World;
  cluster: Cluster;
  hardware: Hardware;
  log: AgentLog;
  spoolFolder: string;
}

/** One life of a host: the real uplink, turn runs and spools, without terminals or backups. */
export class HostProcess {
  readonly uplink: Uplink;
  readonly turns: TurnRuns;
  /** The latest that it has opened. */
  socket: HostSocket | undefined;
  #isAlive = true;

  constructor({ world, cluster, hardware, log, spoolFolder }: Surroundings) {
    const { random, scheduler } = world;
    const onError = (error: unknown): void =>
      scheduler.violate("nothing-throws", `${hardware.name}: ${(error as Error).stack}`);
    const clock: Clock = {
      now: hardware.clock.now,
      after: (ms, callback) => hardware.after(ms, () => this.#isAlive && callback()),
    };
    const platform: Platform = {
      clock,
      random: () => random.fraction(),
      maxBackoffMs: () => MAX_BACKOFF_MS,
      watchWakes: (onWake) => hardware.wakes.add(() => this.#isAlive && onWake()),
      openSocket: () => {
        // Even one that is frozen, which takes a connection and says nothing.
        this.socket = new HostSocket(world, hardware, random.pick(cluster.servers), HOST_KEY);
        return this.socket;
      },
    };
    const agent = countingAgent(world, clock, log);
    this.uplink = new Uplink(platform);
    this.turns = new TurnRuns({
      server: this.uplink,
      findAgent: async () => agent,
      clock,
      maxGatherMs: MAX_GATHER_MS,
      spoolFolder,
      onError,
    });
    this.uplink.ordered.add(({ turns }) => {
      for (const { turnId } of turns) log.ordered(turnId);
      this.turns.obey(turns);
    });

    const { connection } = this.uplink;
    connection.opened.add(() => connection.send({ type: "hello", facts: FACTS }));
    connection.frames.add(async (frame) => {
      if (frame.type === "call") connection.send(await answerCall(frame, hostCalls, HANDLERS, onError));
    });
    connection.start();
  }

  /** No timer or frame reaches it again, so none of its code runs. */
  kill(): void {
    this.#isAlive = false;
    this.socket?.orphan();
  }
}
