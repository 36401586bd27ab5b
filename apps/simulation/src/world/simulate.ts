import type { Violation } from "../checks/invariants.ts";
import { Ledger } from "../checks/ledger.ts";
import { checkPrompts } from "../checks/prompts.ts";
import { RowWatch } from "../checks/row-watch.ts";
import { TokenBook } from "../checks/token-book.ts";
import type { Engine } from "../engine.ts";
import { pressRetry } from "./activities.ts";
import { seedEntropy } from "./entropy.ts";
import { CONVERSATION_IDS } from "./fixtures.ts";
import { pickActions, pickMishaps } from "./plan.ts";
import { Random } from "./random.ts";
import { Scheduler } from "./scheduler.ts";
import { Stage } from "./stage.ts";
import { type ThemeName, themeOf } from "./themes.ts";
import { NO_MISHAPS, type World } from "./world.ts";

const STEPS = 14;
/** A turn has to be prompted and begun before a fault can meet it. */
const STEPS_WITH_HOST = 50;
/** A request that was lost is waited for with doubled patience, up to a minute, and a backoff may follow. */
const HEALING_MS = 180_000;

export interface Outcome {
  violation: Violation | null;
  trace: string[];
  events: number;
}

/** Runs one seed: disrupts, heals, and requires that everything converges. */
export async function simulate(engine: Engine, seed: number): Promise<Outcome> {
  await engine.reset();
  seedEntropy(seed);
  const scheduler = new Scheduler();
  const ledger = new Ledger(scheduler);
  const world: World = { scheduler, random: new Random(seed), ledger, tokens: new TokenBook(), mishaps: NO_MISHAPS };
  const stage = new Stage(world, engine, themeOf(seed) === "hosts");
  const crash = (error: unknown): void => scheduler.violate("nothing-throws", String((error as Error).stack ?? error));
  process.on("unhandledRejection", crash);
  try {
    await stage.setUp();
    await disrupt(stage, themeOf(seed));
    await heal(stage);
    if (!scheduler.violation) await stage.coding?.finishAndCheck();
    if (!scheduler.violation) await compareStoreWithLedger(stage);
    if (!scheduler.violation) await checkPrompts(world, stage.cluster.pick().services.store, stage.typist.chats);
  } catch (error) {
    crash(error);
  } finally {
    process.off("unhandledRejection", crash);
    stage.coding?.machine.remove();
  }
  return { violation: scheduler.violation, trace: scheduler.trace, events: scheduler.events };
}

async function disrupt(stage: Stage, theme: ThemeName): Promise<void> {
  const { world } = stage;
  const { scheduler, random } = world;
  const actions = pickActions(random, theme);
  scheduler.note(`── the theme is ${theme}`);
  world.mishaps = pickMishaps(random, theme);
  for (let step = 0; step < (stage.coding ? STEPS_WITH_HOST : STEPS) && !scheduler.violation; step++) {
    await scheduler.runFor(random.between(0, random.pick([100, 600, 2000])));
    const action = random.pickByWeight(actions);
    const tab = random.pick(stage.tabs.filter(({ hardware }) => !hardware.asleep));
    if (action && tab) scheduler.after(0, `── ${action.name} (${tab.hardware.name})`, () => action.run(stage, tab));
  }
  await scheduler.runFor(1000);
}

/** Sockets that went silent stay silent, and nobody is woken: the clients have to find their own way back. */
async function heal(stage: Stage): Promise<void> {
  const { world, tabs, writers } = stage;
  const { scheduler } = world;
  if (scheduler.violation) return;
  scheduler.note("── healing");
  world.mishaps = NO_MISHAPS;

  const unsettled = (): string | undefined => {
    if (!stage.calm) return "a server is stuck";
    return tabs.map((tab) => tab.unsettled).find(Boolean);
  };
  const converge = async (): Promise<void> => {
    const converged = await scheduler.runUntil(() => !unsettled(), HEALING_MS);
    if (!converged) scheduler.violate("converges", unsettled() ?? "");
  };
  const keepRetrying = (): void => {
    for (const tab of tabs) pressRetry(tab);
    for (const tab of stage.ownersTabs) stage.typist.dealWithRefusal(tab);
    scheduler.after(5000, null, keepRetrying);
  };
  keepRetrying();
  await converge();
  // A view can equal the store and yet be deaf.
  const { ledger } = world;
  const heads = CONVERSATION_IDS.map((id) => ledger.history(id).head);
  for (const writer of writers) writer.add(3);
  await converge();
  for (const [index, conversationId] of CONVERSATION_IDS.entries()) {
    const isOpen = ledger.mayRead({ conversationId, userId: "owner", generation: null });
    if (isOpen && ledger.history(conversationId).head === heads[index])
      scheduler.violate("converges", `the last writes to ${conversationId} changed nothing`);
  }
}

/** The views have been compared with the ledger, so this closes the triangle. */
async function compareStoreWithLedger({ world, cluster }: Stage): Promise<void> {
  const { scheduler, ledger } = world;
  const { store } = cluster.pick().services;
  for (const conversationId of CONVERSATION_IDS) {
    const access = { conversationId, userId: "owner" };
    if (!ledger.mayRead({ ...access, generation: null })) continue;
    for (const of of ["messages", "turns"] as const) {
      const read =
        of === "messages" ? store.readMessages(access, { limit: 1000 }) : store.readTurns(access, { limit: 1000 });
      const { rows } = await scheduler.finish<Awaited<typeof read>>(read);
      const watch = new RowWatch(world, `the store's ${conversationId}`, conversationId, of);
      const difference = watch.differenceFromHead({ rows, from: 1, to: Number.POSITIVE_INFINITY });
      if (difference) scheduler.violate("store-keeps-writes", difference);
    }
  }
}
