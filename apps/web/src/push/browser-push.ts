import { findWorker } from "../offline/service-worker.ts";

export async function findSubscription(): Promise<PushSubscription | null> {
  return "PushManager" in window ? ((await findWorker())?.pushManager.getSubscription() ?? null) : null;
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
