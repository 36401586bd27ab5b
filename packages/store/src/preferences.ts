import { Preferences } from "@rejoin/protocol";
import type { Settings } from "./settings.ts";

const NAMES = Preferences.keyof().options;

/** Each is off until the owner turns it on, and has a row of its own, so that two changes cannot undo each other. */
export async function readPreferences(settings: Settings): Promise<Preferences> {
  const entries = await Promise.all(NAMES.map(async (name) => [name, (await settings.get(name)) === true]));
  return Object.fromEntries(entries);
}

export async function changePreferences(settings: Settings, changes: Partial<Preferences>): Promise<Preferences> {
  for (const name of NAMES) if (changes[name] !== undefined) await settings.set(name, changes[name]);
  return readPreferences(settings);
}
