// What leaves the device when its user does.
import { inTransaction } from "@rejoin/client";
import { THEME_KEY } from "../lib/theme.ts";
import { readText, storeText } from "../lib/use-stored-text.ts";
import { dropPush } from "../push/browser-push.ts";
import { copyStore } from "./copy-store.ts";
import { beginSignIn, SIGN_IN_KEY, type SignedOut, setSignedOut, signInState } from "./sign-in-state.ts";

const LAST_USER_KEY = "rejoin.user";
/** Holds the name of the cookie that has half of the session's secret. The other half is out of a script's reach. */
const ERASABLE_COOKIE_KEY = "rejoin.cookie";
const LASTING_KEYS = [SIGN_IN_KEY, ERASABLE_COOKIE_KEY, THEME_KEY];

async function forgetServerData(): Promise<void> {
  await Promise.all([copyStore.clear(), dropPush()]);
}

function forgetStoredText(): void {
  for (const key of Object.keys(localStorage)) {
    if (!LASTING_KEYS.includes(key)) localStorage.removeItem(key);
  }
}

/** Emptied and not deleted, since a deletion waits for every other tab to close the database. */
async function emptyDatabase(name: string): Promise<void> {
  await inTransaction({ name }, "readwrite", (all) =>
    Promise.all(Array.from(all.objectStoreNames, (store) => all.objectStore(store).clear())),
  );
}

async function forgetEverything(): Promise<void> {
  forgetStoredText();
  // Storage that cannot be opened has nothing to give away, and must not keep the next person from signing in.
  const databases = await indexedDB.databases().catch(() => []);
  await Promise.allSettled([
    dropPush(),
    ...databases.map(({ name }) => name?.startsWith("rejoin") && emptyDatabase(name)),
  ]);
}

/** Every tab wipes the device once it is signed out, since it may have saved something after another tab's wipe. */
export function forgetAfter(state: SignedOut): Promise<void> {
  // Nobody was warned of a refusal, and drafts and unsent prompts exist nowhere else, so they wait for their author.
  return state === "refused" ? forgetServerData() : forgetEverything();
}

/** Needs no network. The sign-in screen, which every tab then shows, finishes the wiping and tells the server. */
export function signOut(erasableCookie = ""): void {
  // First, so that full storage has room for the state.
  forgetStoredText();
  storeText(ERASABLE_COOKIE_KEY, erasableCookie);
  eraseCookie();
  setSignedOut("leaving");
}

export function eraseCookie(): void {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing over plain HTTP.
  document.cookie = `${readText(ERASABLE_COOKIE_KEY)}=; Max-Age=0; Path=/`;
}

/** What the last person typed on this browser is not the next one's to read, or to send. */
export async function handOverTo(userId: string, isSwitch: boolean): Promise<void> {
  const state = signInState();
  const isNewUser = isSwitch || (localStorage.getItem(LAST_USER_KEY) ?? userId) !== userId;
  if (isNewUser || state === "leaving" || state === "left") {
    // At once, since the cookie is already the new one, which other tabs must neither use nor revoke.
    forgetStoredText();
    setSignedOut("left");
    await forgetEverything();
  }
  localStorage.setItem(LAST_USER_KEY, userId);
  if (isNewUser || (state !== "signed-in" && state !== "superseded")) beginSignIn();
}
