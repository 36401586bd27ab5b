import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { RejoinError } from "@rejoin/protocol";

const LOOPBACK = /^((.+\.)?localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/;

/** The names that this server goes by, and what follows from them. */
export class Site {
  /** Other apps' pages. They must bring a token: the cookie, which a browser may add by itself, is not heard from them. */
  readonly guestOrigins: string[];
  readonly #hostName: string;
  readonly #publicUrl: URL | null;

  constructor(hostName: string, publicUrl: URL | null, guestOrigins: string[] = []) {
    this.guestOrigins = guestOrigins;
    this.#hostName = hostName.toLowerCase();
    this.#publicUrl = publicUrl;
  }

  get secure(): boolean {
    return this.#publicUrl?.protocol === "https:";
  }

  /** There is an address at which another device could reach it. */
  get reachable(): boolean {
    return this.#publicUrl !== null && !LOOPBACK.test(this.#publicUrl.hostname);
  }

  /** Where links lead: to the public URL if there is one. */
  linkOrigin(localUrl: string): string {
    return (this.#publicUrl ?? new URL(localUrl)).origin;
  }

  /** Refuses a name that is not ours, which is how DNS rebinding arrives. An address cannot be rebound. */
  checkHost({ host }: IncomingHttpHeaders): void {
    const name = urlOf(host)?.hostname ?? "";
    if (isIP(name.replace(/^\[|\]$/g, "")) || ["localhost", this.#hostName, this.#publicUrl?.hostname].includes(name))
      return;
    throw new RejoinError("forbidden", `This server does not answer to the name "${name}". See --public-url.`);
  }

  /** Refuses a request made by another site's page, which would carry the cookie. Programs send no `Origin`. */
  checkOrigin({ origin, host }: IncomingHttpHeaders): void {
    if (origin === undefined || origin === this.#publicUrl?.origin) return;
    const direct = urlOf(host);
    // The public name in plain HTTP is a different site from the one that was configured.
    if (origin === direct?.origin && !(this.secure && direct.host === this.#publicUrl?.host)) return;
    throw new RejoinError(
      "forbidden",
      "Requests from another origin are not allowed. See --public-url and --allow-origin.",
    );
  }

  /** Checks the origin, and gives the headers in which a credential may be looked for. */
  admit(headers: IncomingHttpHeaders): IncomingHttpHeaders {
    if (this.guestOrigins.includes(headers.origin ?? "")) return { ...headers, cookie: undefined };
    this.checkOrigin(headers);
    return headers;
  }

  /** Behind a proxy on this machine every peer is that proxy, and the last address that it names is the client's. */
  clientAddress({ socket, headersDistinct }: IncomingMessage): string {
    const peer = socket.remoteAddress ?? "";
    const forwarded = headersDistinct["x-forwarded-for"]?.join().split(",").at(-1)?.trim();
    return forwarded && this.#publicUrl && LOOPBACK.test(peer) ? forwarded : peer;
  }
}

function urlOf(host = ""): URL | null {
  return URL.canParse(`http://${host}`) ? new URL(`http://${host}`) : null;
}
