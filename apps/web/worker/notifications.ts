import type { PushNotice } from "@rejoin/protocol";

declare const self: ServiceWorkerGlobalScope;

/** A browser looks for a push's notice within a few seconds of the event's end. */
const READ_NOTICE_MS = 5000;

/** Every push is shown: browsers end the subscription of a site whose pushes are not. */
export async function onPush({ data }: PushEvent): Promise<void> {
  const { title, body, path, tag, isRead = false }: PushNotice = (data as PushMessageData).json();
  // With `renotify`, one that replaces another still makes a sound.
  const sound = { renotify: !isRead, silent: isRead || null };
  const options = { body, tag, ...sound, data: path, icon: "/icon-192.png", badge: "/badge.png" };
  await inTurn(async () => {
    // Safari does not replace a notice by its tag.
    await close((shown) => shown.tag === tag);
    await self.registration.showNotification(title, options);
  });
  if (!isRead) return;
  // If the worker is ended first, what stays is silent and true. Newer news of the conversation is left alone.
  setTimeout(() => inTurn(() => close((shown) => shown.tag === tag && shown.silent === true)), READ_NOTICE_MS);
}

/** A look at the notices while one is being shown can make Chromium forget that one. */
const inTurn = (work: () => Promise<void>): Promise<void> => navigator.locks.request("notices", work);

async function close(isUnwanted: (shown: Notification) => boolean): Promise<void> {
  for (const shown of await self.registration.getNotifications()) if (isUnwanted(shown)) shown.close();
}

export async function onTap({ notification }: NotificationEvent): Promise<void> {
  notification.close();
  // The most recently focused comes first.
  const [page] = await self.clients.matchAll({ type: "window" });
  // By a message, since loading the page again would drop its socket and its terminals' screens.
  page?.postMessage(notification.data);
  await (page ? page.focus() : self.clients.openWindow(notification.data));
}

/** The browser has ended a subscription by itself, perhaps with no page open. */
export async function onResubscribe({ oldSubscription, newSubscription }: PushSubscriptionChangeEvent): Promise<void> {
  const subscription = newSubscription ?? (await self.registration.pushManager.subscribe(oldSubscription?.options));
  await fetch("/api/v1/push", { method: "PUT", body: JSON.stringify(subscription) });
}
