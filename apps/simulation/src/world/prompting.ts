import type { Action } from "./activities.ts";
import type { Stage } from "./stage.ts";
import type { Tab } from "./tab.ts";

/** Prompts are the owner's, whichever tab the step was given. */
function inOwnersTab(run: (stage: Stage, tab: Tab) => void): Action["run"] {
  return (stage) => {
    const tab = stage.world.random.pick(stage.ownersTabs.filter(({ hardware }) => !hardware.asleep));
    if (tab) run(stage, tab);
  };
}

/** Sends some prompts, and within a while takes one back, in either tab. */
function sendAndRegret(stage: Stage, tab: Tab, withinMs: number): void {
  const { random } = stage.world;
  stage.typist.send(tab, random.between(1, 3));
  const regret = inOwnersTab(({ typist }, other) => typist.takeBack(other));
  stage.later(random.between(0, withinMs), null, () => regret(stage, tab));
}

export const PROMPTING: Action[] = [
  { name: "prompts are sent", weight: 0.5, run: inOwnersTab((stage, tab) => sendAndRegret(stage, tab, 600)) },
  { name: "a second tab is opened", weight: 0.3, run: (stage) => stage.openSecondTab() },
  {
    name: "prompts are sent offline",
    weight: 0.4,
    run: inOwnersTab((stage, tab) => {
      for (const { hardware, link } of stage.ownersTabs) {
        hardware.offline = true;
        link?.drop();
        stage.later(stage.world.random.between(500, 3000), `${hardware.name} is back online`, () => {
          hardware.offline = false;
          hardware.signalWake();
        });
      }
      sendAndRegret(stage, tab, 2500);
    }),
  },
  {
    name: "prompts meet trouble",
    weight: 0.8,
    run: inOwnersTab((stage, tab) => {
      const { hardware } = tab;
      hardware.promptTrouble = stage.world.random.pick(["lose their replies", "come late", "are refused"] as const);
      stage.world.scheduler.note(`${hardware.name}'s prompts ${hardware.promptTrouble}`);
      sendAndRegret(stage, tab, 2000);
      stage.later(2000, `${hardware.name}'s prompts travel well again`, () => {
        hardware.promptTrouble = null;
      });
    }),
  },
];
