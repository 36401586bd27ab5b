import { Api, browserPlatform } from "@rejoin/client";
import { type Cancel, RejoinError, repeat, systemClock } from "@rejoin/protocol";
import { eraseCookie, forgetAfter, handOverTo } from "./forget-user.ts";
import { type SignedOut, setSignedOut, signInState } from "./sign-in-state.ts";

const RETRY_MS = 5000;

/** Wipes the device, and then tries the server until it answers. */
export function settleSignOut(state: SignedOut): Cancel {
  const api = new Api({ url: location.origin });
  const isCurrent = (): boolean => signInState() === state;

  const endSession = async (): Promise<void> => {
    // A reply that was on its way during the sign-out may have set it again.
    eraseCookie();
    await api.call("signOut", {}).catch(unlessRefused);
    if (isCurrent()) setSignedOut("left");
  };
  // A browser can hold a good session after all, as when another installation had this address for a while.
  const lookForSession = async (): Promise<void> => {
    const session = await api.call("getSession", {}).catch(unlessRefused);
    if (session && isCurrent()) await handOverTo(session.user.id, false);
  };
  const ask = (): void => {
    if (isCurrent()) (state === "leaving" ? endSession() : lookForSession()).then(stop, () => {});
  };
  const stops = [repeat(systemClock, RETRY_MS, ask), browserPlatform.watchWakes(ask)];
  const stop = (): void => {
    for (const one of stops) one();
  };
  void forgetAfter(state);
  ask();
  return stop;
}

function unlessRefused(error: unknown): null {
  if (RejoinError.from(error).code === "unauthenticated") return null;
  throw error;
}
