import { MockAgent, MockModel, TestHost, type TestServer } from "@rejoin/testing";
import { Counter, listenAsAgent, listenAsModel } from "./counter.ts";
import { type Dice, EXPECTED_ERRORS, type Run } from "./run.ts";

const AGENT_ID = "counter";
const MODEL_CONVERSATIONS = 2;

/** A coding agent on each gateway's own host and on a paired one, and a model. */
export class Agents {
  readonly model: MockModel;
  readonly #agent: MockAgent;
  #paired: TestHost | undefined;

  static async start(): Promise<Agents> {
    return new Agents(await MockModel.start(), await MockAgent.start());
  }

  private constructor(model: MockModel, agent: MockAgent) {
    this.model = model;
    this.#agent = agent;
  }

  /** Each prompt is taken once, so any that is left has come twice. */
  get repeatedPrompts(): number {
    return this.model.calls.items.length + this.#agent.prompts.items.length;
  }

  async createCounters(run: Run, newDice: () => Dice): Promise<Counter[]> {
    const [first] = run.gateways as [TestServer];
    await first.api("PUT", `/coding-agents/${AGENT_ID}`, { label: "Counter", command: this.#agent.command });
    this.#paired = await TestHost.add(first, "paired");
    this.#paired.expectedErrors = EXPECTED_ERRORS;
    const coding = await Promise.all([
      ...run.gateways.map((gateway, at) => gateway.create({ id: `local${at + 1}`, agent: AGENT_ID })),
      first.create({ id: "paired", agent: AGENT_ID, hostId: this.#paired.id }),
    ]);
    const talking = await Promise.all(
      Array.from({ length: MODEL_CONVERSATIONS }, (_, at) => first.create({ id: `model${at + 1}`, agent: "model" })),
    );
    return [
      ...coding.map((id) => new Counter(run, newDice(), id, listenAsAgent(this.#agent))),
      ...talking.map((id) => new Counter(run, newDice(), id, listenAsModel(this.model))),
    ];
  }

  async close(): Promise<void> {
    await this.#paired?.destroy();
    this.#agent.close();
    this.model.close();
  }
}
