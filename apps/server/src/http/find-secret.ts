import type { IncomingHttpHeaders } from "node:http";
import { BEARER_SUBPROTOCOL_PREFIX } from "@rejoin/protocol";
import { readSessionCookies } from "./session-cookie.ts";

export function findSecret(headers: IncomingHttpHeaders, cookieName: string): string | undefined {
  // Any other scheme is left alone, since a proxy in front may have a Basic sign-in of its own.
  const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
  const offered = headers["sec-websocket-protocol"]?.split(/\s*,\s*/) ?? [];
  const token = offered
    .find((name) => name.startsWith(BEARER_SUBPROTOCOL_PREFIX))
    ?.slice(BEARER_SUBPROTOCOL_PREFIX.length);
  return bearer ?? token ?? readSessionCookies(headers.cookie, cookieName)?.secret;
}
