import { createHash, ECDH } from "node:crypto";
import { isIP } from "node:net";
import { type PushNotice, type PushTarget, RejoinError } from "@rejoin/protocol";
import type { PushDevice, Store } from "@rejoin/store";
import { generateRequestDetails, generateVAPIDKeys, type VapidKeys } from "web-push";

/** Those of Chrome, Chromium's other channels, Firefox, Safari and Edge. */
const BROWSERS_SERVICES =
  /^https:\/\/(fcm\.googleapis\.com|jmt17\.google\.com|[\w-]+\.(push\.services\.mozilla|push\.apple|notify\.windows)\.com)$/;
/** How long a service holds a notice for a phone that is off. */
const LIFETIME_S = 24 * 60 * 60;
const DEADLINE_MS = 5000;
/** Services insist on a contact, and Apple's refuses one that is not a name on the internet. */
const NO_CONTACT = "mailto:nobody@example.com";
const PRIVATE_NAME = /^[^.]*$|\.(localhost|local|internal|lan|home\.arpa|test|invalid)\.?$/;

interface WebPushOptions {
  store: Store;
  /** Push services to allow besides the browsers' own. */
  origins: string[];
  publicUrl?: URL;
}

/** Sends notices through browsers' push services, signed by this installation and encrypted for one device. */
export class WebPush {
  readonly #store: Store;
  readonly #origins: string[];
  readonly #contact: string;

  constructor({ store, origins, publicUrl }: WebPushOptions) {
    this.#store = store;
    this.#origins = origins;
    this.#contact = publicUrl && isContact(publicUrl) ? publicUrl.origin : NO_CONTACT;
  }

  async publicKey(): Promise<string> {
    return (await this.#keys()).publicKey;
  }

  async subscribe(credentialId: string, target: PushTarget): Promise<void> {
    this.#assertKnownService(target);
    try {
      ECDH.convertKey(target.keys.p256dh, "prime256v1", "base64url");
    } catch {
      throw new RejoinError("invalid_query", "keys.p256dh: is not a P-256 public key");
    }
    const keys = { p256dh: unpadded(target.keys.p256dh), auth: unpadded(target.keys.auth) };
    await this.#store.pushTargets.set(credentialId, { ...target, keys });
  }

  /** A device that its service no longer knows is forgotten, and is `not_found`. */
  async send(device: PushDevice, notice: PushNotice): Promise<void> {
    this.#assertKnownService(device);
    const { endpoint, method, headers, body } = generateRequestDetails(device, JSON.stringify(notice), {
      vapidDetails: { ...(await this.#keys()), subject: this.#contact },
      TTL: LIFETIME_S,
      urgency: "high",
      // A service replaces a waiting push that has the same. It may read this, so it is hashed with the device's secret.
      topic: createHash("sha256").update(`${device.keys.auth} ${notice.tag}`).digest("base64url").slice(0, 32),
    });
    const service = `The push service at ${new URL(endpoint).host}`;
    const request = { method, headers, body: new Uint8Array(body), signal: AbortSignal.timeout(DEADLINE_MS) };
    const response = await fetch(endpoint, { ...request, redirect: "manual" }).catch((cause) => {
      throw new RejoinError("upstream_failure", `${service} could not be reached from the server.`, { cause });
    });
    await response.body?.cancel();
    const { ok, status } = response;
    if (ok) return;
    if (status === 404 || status === 410) {
      await this.#store.pushTargets.remove(device.credentialId, endpoint);
      throw new RejoinError("not_found", `${service} no longer knows this device. Turn notifications on again.`);
    }
    const mayPass = status === 429 || status >= 500;
    throw new RejoinError(mayPass ? "upstream_failure" : "conflict", `${service} answered ${status}.`);
  }

  /** Any user can name an endpoint, who must not be able to make the server post to its own network. */
  #assertKnownService({ endpoint }: PushTarget): void {
    const { origin, username, password } = new URL(endpoint);
    if (username || password) throw new RejoinError("invalid_query", "endpoint: must have no name or password");
    if (BROWSERS_SERVICES.test(origin) || this.#origins.includes(origin)) return;
    throw new RejoinError(
      "forbidden",
      `${origin} is not a known push service. The server's owner can add it to REJOIN_PUSH_ORIGINS.`,
    );
  }

  async #keys(): Promise<VapidKeys> {
    return JSON.parse(await this.#store.settings.initialize("pushKeys", JSON.stringify(generateVAPIDKeys())));
  }
}

function isContact({ protocol, hostname }: URL): boolean {
  return protocol === "https:" && !isIP(hostname) && !PRIVATE_NAME.test(hostname);
}

/** Safari sounds for every push, so there one that takes a notice back would be a second notice. */
export function canRetract({ endpoint }: PushTarget): boolean {
  return !new URL(endpoint).hostname.endsWith(".push.apple.com");
}

const unpadded = (base64url: string): string => base64url.replace(/=+$/, "");
