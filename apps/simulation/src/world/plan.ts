import { ACTIVITIES, type Action } from "./activities.ts";
import { FAULTS } from "./faults.ts";
import { HOSTING } from "./hosts/actions.ts";
import { PROMPTING } from "./prompting.ts";
import type { Random } from "./random.ts";
import { THEMES, type ThemeName } from "./themes.ts";
import type { Mishaps } from "./world.ts";

/** Every activity and some of the faults. Half of the steps go to what the theme stresses. */
export function pickActions(random: Random, theme: ThemeName): Action[] {
  const usual = [
    ...ACTIVITIES,
    ...[...FAULTS, ...PROMPTING].filter(() => random.chance(theme === "mixed" ? 0.9 : 0.4)),
  ];
  const stressed = THEMES[theme].stresses.map((wanted) => {
    const action = [...ACTIVITIES, ...FAULTS, ...PROMPTING, ...HOSTING].find(({ name }) => name === wanted);
    if (!action) throw new Error(`There is no action "${wanted}".`);
    return action;
  });
  const total = (actions: Action[]): number => actions.reduce((sum, { weight }) => sum + weight, 0);
  return [
    ...usual,
    ...stressed.map((action) => ({ ...action, weight: (action.weight * total(usual)) / total(stressed) })),
  ];
}

/** Each seed has some mishaps and not others, since a run with all of them seldom gets anywhere. */
export function pickMishaps(random: Random, theme: ThemeName): Mishaps {
  const sometimes = (chance: number): number => (random.chance(theme === "mixed" ? 0.6 : 0.2) ? chance : 0);
  return {
    lostFrame: sometimes(0.04),
    damagedFrame: sometimes(0.04),
    counterfeitToken: sometimes(0.3),
    lostRequest: sometimes(0.015),
    repeatedRequest: 0,
    lateReply: sometimes(0.2),
    slowDatabase: sometimes(0.1),
    failedDatabase: sometimes(0.01),
    lostHint: random.pick([0, 0.2, 1]),
    ...THEMES[theme].mishaps,
  };
}
