import { PushTarget } from "@rejoin/protocol";
import { findWorker, installWorker } from "../offline/service-worker.ts";

/** Why this browser cannot have notifications, if it cannot. */
export function pushObstacle(): string | null {
  if (!isSecureContext) return "Notifications need an HTTPS address.";
  if (!("PushManager" in window)) return "This browser has no Web Push. On an iPhone, add Rejoin to the Home Screen.";
  return Notification.permission === "denied" ? "Notifications are blocked in this browser's site settings." : null;
}

async function findSubscription(): Promise<PushSubscription | null> {
  return "PushManager" in window ? ((await findWorker())?.pushManager.getSubscription() ?? null) : null;
}

export const currentEndpoint = async (): Promise<string | null> => (await findSubscription())?.endpoint ?? null;

export async function subscribe(publicKey: string): Promise<PushTarget> {
  // First, since Safari allows the question only straight after a tap.
  if ((await Notification.requestPermission()) !== "granted") throw new Error("Notifications were not allowed.");
  const worker = await installWorker();
  if (!worker) throw new Error("Notifications need a built page.");
  // An old one may be for another key, or be one that its service has forgotten.
  await (await findSubscription())?.unsubscribe();
  const subscription = await worker.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  return PushTarget.parse(subscription.toJSON());
}

/** Of one conversation, or all. Not by the browser's own filter, since Safari is careless of tags. */
export async function shownNotifications(conversationId?: string): Promise<Notification[]> {
  if (!("Notification" in window)) return [];
  const shown = await findWorker()
    .then((worker) => worker?.getNotifications())
    .catch(() => []);
  return shown?.filter(({ tag }) => !conversationId || tag === conversationId) ?? [];
}

export async function dismissNotifications(conversationId?: string): Promise<void> {
  for (const shown of await shownNotifications(conversationId)) shown.close();
}

export async function dropPush(): Promise<void> {
  await Promise.allSettled([dismissNotifications(), findSubscription().then((found) => found?.unsubscribe())]);
}
