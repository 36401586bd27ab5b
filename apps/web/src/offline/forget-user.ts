import { indexedDbStorage } from "@rejoin/client";
import type { Cancel } from "@rejoin/protocol";
import { dropPush } from "../push/browser-push.ts";
import { copyStore } from "./copy-store.ts";

const LAST_USER_KEY = "rejoin.user";

/** Removes what came from the server. Drafts and unsent prompts exist nowhere else, so they wait for their author. */
export async function forgetServerData(): Promise<void> {
  await Promise.all([copyStore.clear(), dropPush()]);
}

/** What the last person typed on this browser is not the next one's to read, or to send. */
export async function handOverTo(userId: string, isSwitch: boolean): Promise<void> {
  if (isSwitch || (localStorage.getItem(LAST_USER_KEY) ?? userId) !== userId) {
    localStorage.clear();
    const outbox = indexedDbStorage();
    for (const { id } of await outbox.load()) await outbox.remove(id);
    await forgetServerData();
  }
  localStorage.setItem(LAST_USER_KEY, userId);
}

/** Reloads when another tab changes user, or this one would go on showing and saving the last one's conversations. */
export function watchForHandOver(): Cancel {
  const reloadIfChanged = ({ key }: StorageEvent): void => void (key === LAST_USER_KEY && location.reload());
  window.addEventListener("storage", reloadIfChanged);
  return () => window.removeEventListener("storage", reloadIfChanged);
}
