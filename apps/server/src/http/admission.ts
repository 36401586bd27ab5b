// What a request must pass to get in, whether it is for the API or the websocket.
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { BEARER_SUBPROTOCOL_PREFIX, RejoinError } from "@rejoin/protocol";
import { parse as parseCookies } from "hono/utils/cookie";

/** Refuses a name that is not ours, which is how DNS rebinding arrives. An address cannot be rebound. */
export function checkHost({ host }: IncomingHttpHeaders, ownName: string): void {
  const name = ownUrl(host)?.hostname.replace(/^\[|\]$/g, "") ?? "";
  if (isIP(name) || name === "localhost" || name === ownName.toLowerCase()) return;
  throw new RejoinError("forbidden", `This server does not answer to the name "${name}".`);
}

/** Refuses a request made by another site's page, which would carry the cookie. Programs send no `Origin`. */
export function checkOrigin({ origin, host }: IncomingHttpHeaders): void {
  if (origin === undefined || origin === ownUrl(host)?.origin) return;
  throw new RejoinError("forbidden", "Requests from another origin are not allowed.");
}

function ownUrl(host = ""): URL | null {
  return URL.canParse(`http://${host}`) ? new URL(`http://${host}`) : null;
}

export function findSecret(headers: IncomingHttpHeaders, cookieName: string): string | undefined {
  if (headers.authorization !== undefined) return /^Bearer +(.+)$/i.exec(headers.authorization)?.[1];
  const offered = headers["sec-websocket-protocol"]?.split(/\s*,\s*/) ?? [];
  const token = offered.find((name) => name.startsWith(BEARER_SUBPROTOCOL_PREFIX));
  return token?.slice(BEARER_SUBPROTOCOL_PREFIX.length) ?? parseCookies(headers.cookie ?? "", cookieName)[cookieName];
}
