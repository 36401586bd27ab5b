import { HOSTING } from "./hosts/actions.ts";
import { PROMPTING } from "./prompting.ts";
import type { Mishaps } from "./world.ts";

interface Theme {
  /** The names of the activities and faults that it has far more of. */
  stresses: string[];
  mishaps: Partial<Mishaps>;
}

/** Rare races need one kind of trouble again and again, which an even mixture seldom gives. */
export const THEMES = {
  mixed: { stresses: [], mishaps: {} },
  frames: { stresses: ["an answer streams"], mishaps: { lostFrame: 0.15, damagedFrame: 0.06 } },
  recoveries: { stresses: ["a recovery is interrupted"], mishaps: { lateReply: 0.3 } },
  paging: { stresses: ["older messages", "a jump", "the socket stalls"], mishaps: { lateReply: 0.3 } },
  expiry: { stresses: ["a sleep past expiry", "a server's clock runs ahead"], mishaps: {} },
  renewal: { stresses: ["five minutes pass"], mishaps: { lateReply: 0.4 } },
  tokens: { stresses: ["the socket drops", "a panel is scrolled"], mishaps: { counterfeitToken: 0.7 } },
  failures: { stresses: ["some requests fail", "a panel is opened or closed"], mishaps: { damagedFrame: 0.1 } },
  access: {
    stresses: [
      "a share is revoked",
      "the plugin is reloaded",
      "the guest's credential is revoked",
      "a chat is opened or left",
    ],
    mishaps: {},
  },
  restores: { stresses: ["a backup is taken", "a reload"], mishaps: {} },
  prompts: { stresses: [...PROMPTING.map(({ name }) => name), "a reload"], mishaps: { lateReply: 0.2 } },
  http: {
    stresses: ["websockets are blocked", "an answer streams", "a sleep past expiry"],
    mishaps: { repeatedRequest: 0.02 },
  },
  hosts: { stresses: HOSTING.map(({ name }) => name), mishaps: {} },
} satisfies Record<string, Theme>;
export type ThemeName = keyof typeof THEMES;

/** Seeds take the themes in turn. */
export function themeOf(seed: number): ThemeName {
  const names = Object.keys(THEMES) as ThemeName[];
  return names[seed % names.length] ?? "mixed";
}
