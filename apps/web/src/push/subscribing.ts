import { PushTarget } from "@rejoin/protocol";
import { installWorker } from "../offline/service-worker.ts";
import { findSubscription } from "./browser-push.ts";

/** Why this browser cannot have notifications, if it cannot. */
export function pushObstacle(): string | null {
  if (!isSecureContext) return "Notifications need an HTTPS address.";
  if (!("PushManager" in window)) return "This browser has no Web Push. On an iPhone, add Rejoin to the Home Screen.";
  return Notification.permission === "denied" ? "Notifications are blocked in this browser's site settings." : null;
}

export const currentEndpoint = async (): Promise<string | null> => (await findSubscription())?.endpoint ?? null;

export async function subscribe(publicKey: string): Promise<PushTarget> {
  // First, since Safari allows the question only straight after a tap.
  if ((await Notification.requestPermission()) !== "granted") throw new Error("Notifications were not allowed.");
  const worker = await installWorker();
  if (!worker) throw new Error("Notifications need a built page.");
  // An old subscription may be for another key, or its push service may have forgotten it.
  await (await findSubscription())?.unsubscribe();
  const subscription = await worker.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  return PushTarget.parse(subscription.toJSON());
}
