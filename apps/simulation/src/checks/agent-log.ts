import type { World } from "../world/world.ts";

/** One time that an agent was given a turn. */
export interface Answering {
  turnId: string;
  said: string;
  /** The option that it was told for each of its permission requests, by title. Null while it waits. */
  heard: Map<string, string | null>;
  state: "answering" | "finished" | "stopped" | "died";
}

/** What happened on a machine, as its agent would tell it, with none of the host's code. */
export class AgentLog {
  /** The turns that a host had been given, and whose ends may not have been stored, when it died. */
  readonly orphanedTurnIds = new Set<string>();
  /** The turns that had been given to a host before a power cut. */
  readonly tornTurnIds = new Set<string>();
  readonly #world: World;
  readonly #orderedTurnIds = new Set<string>();
  readonly #answerings: Answering[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  get isAnswering(): boolean {
    return this.#answerings.some(({ state }) => state === "answering");
  }

  /** The latest, if a restore has made the turn run again. */
  find(turnId: string): Answering | undefined {
    return this.#answerings.findLast((answering) => answering.turnId === turnId);
  }

  ordered(turnId: string): void {
    this.#orderedTurnIds.add(turnId);
  }

  begin(turnId: string): Answering {
    const { scheduler, ledger } = this.#world;
    scheduler.note(`the agent begins ${turnId}`);
    // A restored database has forgotten which turns were begun.
    if (this.find(turnId) && ledger.era === 0) scheduler.violate("prompted-once", `the agent has had ${turnId} before`);
    const answering: Answering = { turnId, said: "", heard: new Map(), state: "answering" };
    this.#answerings.push(answering);
    return answering;
  }

  end(answering: Answering, state: Answering["state"]): void {
    if (answering.state !== "answering") return;
    answering.state = state;
    this.#world.scheduler.note(`the agent has ${state} in ${answering.turnId}`);
  }

  hostDied(isPowerCut: boolean): void {
    for (const answering of this.#answerings) this.end(answering, "died");
    for (const turnId of this.#orderedTurnIds) {
      // An agent's finish is spooled, so only a power cut can take that away.
      if (isPowerCut || this.find(turnId)?.state !== "finished") this.orphanedTurnIds.add(turnId);
      if (isPowerCut) this.tornTurnIds.add(turnId);
    }
  }
}
