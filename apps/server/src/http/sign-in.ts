import { RejoinError, type RouteInput, type RouteReply } from "@rejoin/protocol";
import Bowser from "bowser";
import type { Context } from "hono";
import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import type { Services } from "../services.ts";
import type { HttpEnv } from "./handler.ts";
import { endHeldSession, readSessionCookies, setSessionCookie } from "./session-cookie.ts";

const FAILURES_PER_MINUTE = 10;

/** Gives the handler of the one route that has no caller yet. */
export function signInHandler<Env extends HttpEnv>(
  services: Services,
): (input: RouteInput<"signIn">, http: Context<Env>) => Promise<RouteReply<"signIn">> {
  const failures = new RateLimiterMemory({ points: FAILURES_PER_MINUTE, duration: 60 });
  return async ({ code, switchUser }, http) => {
    const address = services.site.clientAddress((http.env as HttpEnv["Bindings"]).incoming);
    // Counted first and forgiven on success, so that guesses made all at once cannot slip past the count.
    await failures.consume(address).catch(({ msBeforeNext }: RateLimiterRes) => {
      const seconds = Math.ceil(msBeforeNext / 1000);
      http.header("Retry-After", `${seconds}`);
      throw new RejoinError("rate_limited", `Too many sign-ins have failed. Try again in ${seconds} seconds.`);
    });
    const held = readSessionCookies(http.req.header("Cookie"), services.identity.cookieName);
    const current = switchUser ? undefined : held?.secret;
    const secret = await services.identity.signIn(code, deviceName(http.req.header("User-Agent")), current);
    setSessionCookie(http, services, secret);
    if (held && !current) await endHeldSession(held, services);
    await failures.reward(address);
    services.gateway.outdate("accounts");
    const { userId } = await services.identity.identify(secret);
    return { userId };
  };
}

function deviceName(userAgent = ""): string {
  const { browser, os } = Bowser.parse(userAgent.slice(0, 500) || "?");
  return [browser.name, os.name].filter(Boolean).join(" on ") || "Unknown device";
}
