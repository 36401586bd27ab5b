import type { Api } from "@rejoin/client";
import { checkCodingTurns } from "../../checks/coding-turns.ts";
import type { Cluster } from "../cluster.ts";
import { CODING_AGENT_ID, CODING_IDS, HOST_KEY, HOST_NAME } from "../fixtures.ts";
import type { World } from "../world.ts";
import { Coder } from "./coder.ts";
import { PairedMachine } from "./paired-machine.ts";

const LOOK_MS = 1000;
/** For every queued turn to be answered, one after another. */
const FINISHING_MS = 180_000;

/** The part of a run that has a host: a paired machine, and the owner's conversations with its agent. */
export class Coding {
  readonly machine: PairedMachine;
  readonly coders: Coder[];
  readonly #world: World;
  readonly #cluster: Cluster;

  constructor(world: World, cluster: Cluster, owner: Api) {
    this.#world = world;
    this.#cluster = cluster;
    this.machine = new PairedMachine(world, cluster);
    this.coders = CODING_IDS.map((id) => new Coder(world, owner, id));
  }

  async install(): Promise<void> {
    const { store, hosts } = this.#cluster.pick().services;
    const host = await hosts.pairings.pair((await hosts.pairings.add(HOST_NAME)).token, HOST_KEY);
    const fields = { agent: CODING_AGENT_ID, hostId: host.id, host: host.name };
    for (const id of CODING_IDS) await store.createConversation("owner", { id, ...fields });
    this.machine.start();
    await Promise.all(this.coders.map((coder) => coder.prompt()));
  }

  /** Once the faults are over: all that was begun must end, and so must one more turn, since a host can be idle and deaf. */
  async finishAndCheck(): Promise<void> {
    const { scheduler } = this.#world;
    await this.#finish();
    if (scheduler.violation) return;
    await scheduler.finish(Promise.all(this.coders.map((coder) => coder.prompt())));
    await this.#finish();
    for (const coder of this.coders)
      if (!scheduler.violation) await checkCodingTurns(this.#world, coder, this.machine.log);
  }

  async #finish(): Promise<void> {
    const { scheduler } = this.#world;
    const { machine, coders } = this;
    const end = scheduler.now + FINISHING_MS;
    let open = coders;
    const isOver = (): boolean => open.length === 0 && !machine.log.isAnswering && machine.spoolFiles.length === 0;
    while (!isOver() && scheduler.now < end && !scheduler.violation) {
      // A turn can end between the owner's look and the answer, which is then refused.
      const ended = await scheduler.finish(Promise.all(open.map((coder) => coder.seeThrough().catch(() => false))));
      open = open.filter((_, index) => !ended[index]);
      await scheduler.runFor(LOOK_MS);
    }
    if (isOver() || scheduler.violation) return;
    // These say more exactly what is stuck, if they can.
    for (const coder of coders) await checkCodingTurns(this.#world, coder, machine.log);
    scheduler.violate("nothing-left-running", `${machine.spoolFiles.length} spools are left`);
  }
}
