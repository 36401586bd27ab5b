// Whether this browser is signed in is a fact about the device. It is stored, so every tab obeys it with no network.
import { browserPlatform } from "@rejoin/client";
import { type Cancel, Listeners, newId } from "@rejoin/protocol";
import { useSyncExternalStore } from "react";
import { onStoredText, readText, storeText } from "../lib/use-stored-text.ts";

/** Holds a `SignedOut`, or else the id of the sign-in, which is empty for a browser's first. */
export const SIGN_IN_KEY = "rejoin.sign-in";

//  signed in ──Sign out──▶ leaving ──the server is told──▶ left
//      └──the server refuses the session──▶ refused            any of the three ──a sign-in──▶ signed in
export const SIGNED_OUT = ["leaving", "left", "refused"] as const;
export type SignedOut = (typeof SIGNED_OUT)[number];

/** A page serves one sign-in, so that nothing in its memory reaches the next. It is `superseded` once there is another. */
export type SignInState = "signed-in" | "superseded" | SignedOut;

const storedAtLoad = globalThis.document && readText(SIGN_IN_KEY);
/** A tab that was asleep may never be told that the storage has changed, and then finds out by looking. */
const foundChanged = new Listeners();

export function signInState(): SignInState {
  const stored = readText(SIGN_IN_KEY);
  return SIGNED_OUT.find((state) => state === stored) ?? (stored === storedAtLoad ? "signed-in" : "superseded");
}

export const setSignedOut = (state: SignedOut): void => storeText(SIGN_IN_KEY, state);
export const beginSignIn = (): void => storeText(SIGN_IN_KEY, newId());

function onChange(listener: () => void): Cancel {
  const stops = [onStoredText(listener), foundChanged.add(listener), browserPlatform.watchWakes(listener)];
  return () => {
    for (const stop of stops) stop();
  };
}

export function useSignInState(): SignInState {
  return useSyncExternalStore(onChange, signInState);
}

/** The cookie can outlive a sign-out, or be the next person's, so a tab that has just woken must look before it sends. */
export const fetchWhileSignedIn: typeof fetch = (...request) => {
  if (signInState() === "signed-in") return fetch(...request);
  foundChanged.emit();
  return Promise.reject(new Error("This page has been signed out."));
};
