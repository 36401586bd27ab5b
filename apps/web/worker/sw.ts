// The service worker. It keeps the page's own files, and never an answer of the API.
import { onPush, onResubscribe, onTap } from "./notifications.ts";
import { onFetch, onInstall } from "./page-files.ts";

declare const self: ServiceWorkerGlobalScope;

self.addEventListener("install", (event) => event.waitUntil(onInstall()));
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", onFetch);
self.addEventListener("push", (event) => event.waitUntil(onPush(event)));
self.addEventListener("notificationclick", (event) => event.waitUntil(onTap(event)));
self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(onResubscribe(event)));
