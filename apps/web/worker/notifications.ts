import type { PushNotice } from "@rejoin/protocol";

declare const self: ServiceWorkerGlobalScope;

/** Every push is shown: browsers end the subscription of a site whose pushes are not. */
export async function onPush({ data }: PushEvent): Promise<void> {
  const { title, body, path, tag }: PushNotice = (data as PushMessageData).json();
  // With `renotify`, one that replaces another still makes a sound.
  const options = { body, tag, renotify: true, data: path, icon: "/icon-192.png", badge: "/badge.png" };
  await self.registration.showNotification(title, options);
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
