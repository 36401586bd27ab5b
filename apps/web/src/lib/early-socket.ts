// On a slow link, a socket's two round trips can pass while the page's scripts are still arriving.
import { browserPlatform, type Platform } from "@rejoin/client";
import { SIGN_IN_KEY, SIGNED_OUT } from "../offline/sign-in-state.ts";
import { readText } from "./use-stored-text.ts";

declare global {
  var earlySocket: { socket: WebSocket; signIn: string } | undefined;
}

/** Runs before any other script. */
export const OPEN_EARLY_SOCKET = `{
  const signIn = localStorage.getItem("${SIGN_IN_KEY}") ?? "";
  if (location.pathname !== "/sign-in" && !${JSON.stringify(SIGNED_OUT)}.includes(signIn))
    window.earlySocket = { signIn, socket: new WebSocket(location.origin.replace(/^http/, "ws") + "/ws") };
}`;

function takeEarlySocket(): WebSocket | undefined {
  const { socket, signIn } = globalThis.earlySocket ?? {};
  globalThis.earlySocket = undefined;
  // It has the cookie that the browser had then, which may be another person's.
  if (signIn !== readText(SIGN_IN_KEY)) socket?.close();
  if (socket?.readyState === WebSocket.OPEN) queueMicrotask(() => socket.dispatchEvent(new Event("open")));
  return socket && socket.readyState <= WebSocket.OPEN ? socket : undefined;
}

export const pagePlatform: Platform = {
  ...browserPlatform,
  openSocket: (...address) => takeEarlySocket() ?? browserPlatform.openSocket(...address),
};
