declare const self: ServiceWorkerGlobalScope;
/** Both are filled in by the build. */
declare const BUILD: string;
declare const FILES: string[];

const CACHE = `rejoin-${BUILD}`;
const PAGE = "/";
/** The addresses at which Rejoin never answers 404. */
const APP_PATH = /^\/(c\/[^/]+|gone|settings|sign-in)?$/;
/** On a link that is nearly dead, a request can hang for minutes. */
const PAGE_PATIENCE_MS = 2500;

/** A cache is one build, whole. If it is not, this worker is discarded, and the last one stays. */
export async function onInstall(): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.addAll([PAGE, ...FILES]);
  if (!(await (await cache.match(PAGE))?.text())?.includes(BUILD)) throw new Error("The server has another build now.");
  // Else it would wait for every tab to close, which an installed app may not do for weeks.
  await self.skipWaiting();
}

export async function onActivate(): Promise<void> {
  const outdated = (await caches.keys()).filter((name) => name.startsWith("rejoin-") && name !== CACHE);
  await Promise.all([self.clients.claim(), ...outdated.map((name) => caches.delete(name))]);
}

export function onFetch(event: FetchEvent): void {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (FILES.includes(pathname)) event.respondWith(cached(pathname).then((file) => file ?? fetch(request)));
  else if (request.destination === "document" && !pathname.startsWith("/api/")) event.respondWith(openPage(request));
}

/** The server's page comes first, so that an upgrade shows at once. */
async function openPage(request: Request): Promise<Response> {
  const fetched = fetch(request);
  const late = new Promise<null>((resolve) => setTimeout(resolve, PAGE_PATIENCE_MS, null));
  const response = await Promise.race([fetched.catch(() => null), late]);
  return response && !isFromIdleProxy(request, response) ? response : ((await cached(PAGE)) ?? fetched);
}

/** A proxy with no server behind it answers 5xx, and a tunnel that is down 404. A proxy's own sign-in must get through. */
function isFromIdleProxy({ url }: Request, { status }: Response): boolean {
  return status >= 500 || (status === 404 && APP_PATH.test(new URL(url).pathname));
}

const cached = (path: string): Promise<Response | undefined> =>
  caches.match(path, { cacheName: CACHE, ignoreVary: true });
