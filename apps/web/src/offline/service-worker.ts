import type { Cancel } from "@rejoin/protocol";
import { navigate } from "../lib/navigation.tsx";

/** The worker fetches every script, which should not compete with the first conversation. */
const REGISTER_DELAY_MS = 2000;
/** An idle worker is replaced at once. A busy one can stay for minutes, and serves a reload meanwhile. */
const TAKEOVER_PATIENCE_MS = 2000;

/** Undefined in development. */
export const PAGE_BUILD = globalThis.document?.querySelector<HTMLMetaElement>("meta[name=build]")?.content;

/** Browsers give service workers only to HTTPS and to localhost. */
const workers = globalThis.navigator?.serviceWorker as ServiceWorkerContainer | undefined;

export const findWorker = async (): Promise<ServiceWorkerRegistration | undefined> => workers?.getRegistration();

export async function installWorker(): Promise<ServiceWorkerRegistration | undefined> {
  if (!PAGE_BUILD || !workers) return undefined;
  const { installing } = await workers.register("/sw.js");
  // `ready` never settles if a first install fails.
  const failed = new Promise<never>((_, reject) =>
    installing?.addEventListener("statechange", () => {
      if (installing.state === "redundant") reject(new Error("The app could not be stored on this device. Try again."));
    }),
  );
  return Promise.race([workers.ready, failed]);
}

/** Resolves once the server's build is stored, or has failed to be. Until then a reload may give the old page. */
export async function updateWorker(): Promise<void> {
  const registration = await findWorker();
  await registration?.update().catch(() => {});
  const installing = registration?.installing;
  if (!installing) return;
  await new Promise((settled) =>
    installing.addEventListener("statechange", () => {
      // Chromium can hang a reload that reaches the old worker just as the new one takes over.
      setTimeout(settled, installing.state === "installed" ? TAKEOVER_PATIENCE_MS : 0);
    }),
  );
}

export function startWorker(): Cancel {
  // A failure is tried again at the next visit, and until then the page only needs the server in order to load.
  const timer = setTimeout(() => installWorker().catch(() => {}), REGISTER_DELAY_MS);
  const followTap = ({ data: path }: MessageEvent<string>): void => navigate(path);
  workers?.addEventListener("message", followTap);
  return () => {
    clearTimeout(timer);
    workers?.removeEventListener("message", followTap);
  };
}
