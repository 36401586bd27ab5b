declare const self: ServiceWorkerGlobalScope;
/** Both are filled in by the build. */
declare const BUILD: string;
declare const FILES: string[];

const CACHE = `rejoin-${BUILD}`;
const PAGE = "/";
/** Built files are under this path, including those of a later build than `FILES` lists. */
const BUILT_FILES = "/_next/static/";
/** Every build of the page has this tag, and a proxy's own page does not. */
const BUILD_TAG = '<meta name="build"';
/** The addresses at which Rejoin never answers 404. */
const APP_PATH = /^\/((c|new)\/[^/]+|gone|trash|settings|sign-in)?$/;
/** A server that is near answers in this time. One that is far is not waited for, unless it is known to have news. */
const PAGE_PATIENCE_MS = 50;
/** On a link that is nearly dead, a request can hang for minutes. */
const NEWS_PATIENCE_MS = 5000;

/** The last answer to a request for the page was something other than the page that is kept. */
let hasNews = false;

/** A cache is one build, whole. If it is not, this worker is discarded, and the last one stays. */
export async function onInstall(): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.addAll([PAGE, ...FILES]);
  if (!(await (await cache.match(PAGE))?.text())?.includes(BUILD)) throw new Error("The server has another build now.");
  // Not left until this worker takes over: a page that is making requests can keep the last one for minutes.
  const outdated = (await caches.keys()).filter((name) => name.startsWith("rejoin-") && name !== CACHE);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  // Otherwise this worker would wait for every tab to close, which an installed app may not do for weeks.
  await self.skipWaiting();
}

export function onFetch(event: FetchEvent): void {
  const { request } = event;
  const { pathname } = new URL(request.url);
  const isPageFile = FILES.includes(pathname) || pathname.startsWith(BUILT_FILES);
  if (isPageFile) event.respondWith(cached(pathname).then((file) => file ?? fetch(request)));
  else if (request.destination === "document" && !pathname.startsWith("/api/")) event.respondWith(openPage(event));
}

async function openPage(event: FetchEvent): Promise<Response> {
  const { request } = event;
  const fetched = fetch(request);
  const answer = fetched.then(
    (response) => (isFromIdleProxy(request, response) ? null : response),
    () => null,
  );
  // Only the app's own addresses are sure to be that page.
  const isKnown = !hasNews && APP_PATH.test(new URL(request.url).pathname);
  const late = new Promise<null>((resolve) => setTimeout(resolve, isKnown ? PAGE_PATIENCE_MS : NEWS_PATIENCE_MS, null));
  const response = await Promise.race([answer, late]);
  const kept = response ? undefined : await cached(PAGE);
  if (response?.ok) event.waitUntil(heed(response.clone(), ""));
  if (!kept) return response ?? fetched;
  event.waitUntil(answer.then((missed) => missed && heed(missed, event.resultingClientId)));
  return kept;
}

/** The page sees to an upgrade by itself. A proxy's own sign-in has to be shown in its place. */
async function heed(missed: Response, clientId: string): Promise<void> {
  const hadNews = hasNews;
  const html = await missed.text();
  hasNews = !html.includes(BUILD);
  if (html.includes(BUILD_TAG) || hadNews) return;
  const client = (await self.clients.get(clientId)) as WindowClient | undefined;
  await client?.navigate(client.url);
}

/** A proxy with no server behind it answers 5xx, and a tunnel that is down 404. A proxy's own sign-in must get through. */
function isFromIdleProxy({ url }: Request, { status }: Response): boolean {
  return status >= 500 || (status === 404 && APP_PATH.test(new URL(url).pathname));
}

/** From the oldest cache, which is the next worker's once that has removed this one's. */
const cached = (path: string): Promise<Response | undefined> => caches.match(path, { ignoreVary: true });
