import {
  API_PREFIX,
  type Clock,
  Listeners,
  RejoinError,
  type Route,
  type RouteArguments,
  type RouteName,
  type RouteReply,
  routes,
  systemClock,
  WireError,
} from "@rejoin/protocol";
import type { output } from "zod";
import { unlessSilent } from "./timing.ts";
import { type GetToken, Tokens } from "./tokens.ts";

/** How long a call with no signal of its own may be silent. On a dead link a request can otherwise hang for many minutes. */
const SILENCE_MS = 30_000;

/** The `reason` of an error that is a proxy's own refusal, so that the request never reached the server. */
export const REFUSED_ON_THE_WAY = "refused_on_the_way";
/** With these statuses a proxy says that the server is away or busy, and nothing about the request. */
const PASSING_STATUSES = [404, 408, 429];

export interface ApiOptions {
  /** The server's origin. */
  url: string;
  /** Left out in a browser that holds the cookie. */
  token?: string;
  /** In place of `token`, for one that expires. It is called again whenever a new one is needed. */
  getToken?: GetToken;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Some of the reply has come. */
  onProgress?(): void;
  headers?: Record<string, string>;
  /** Sent as the body, and the input then goes in the query. */
  file?: Blob;
}

/** The HTTP routes. A call ends in a checked reply or a `RejoinError`, and is never answered from a cache. */
export class Api {
  /** The server has refused this client's credential. */
  readonly unauthenticated = new Listeners();
  readonly tokens: Tokens | undefined;
  readonly #options: ApiOptions;
  readonly #clock: Clock;

  constructor(options: ApiOptions, clock: Clock = systemClock) {
    this.#options = options;
    this.#clock = clock;
    this.tokens = options.getToken && new Tokens(options.getToken, clock);
  }

  call<Name extends RouteName>(
    name: Name,
    input: RouteArguments<Name>,
    options: CallOptions = {},
  ): Promise<RouteReply<Name>> {
    return this.callRoute(routes[name], input, options) as Promise<RouteReply<Name>>;
  }

  /** For a route that is not in the table. */
  async callRoute<Given extends Route>(
    route: Given,
    input: object,
    options: CallOptions = {},
  ): Promise<output<Given["reply"]>> {
    const first = await this.#request(route, input, options);
    const { status, body } = first.status === 401 && this.tokens ? await this.#request(route, input, options) : first;
    const reply = route.reply.safeParse(body);
    if (status < 300 && reply.success) return reply.data as output<Given["reply"]>;

    // What is not one of the server's errors came from something in between, such as a proxy, and may pass.
    const refusal = WireError.safeParse((body as { error?: unknown } | null)?.error);
    if (!refusal.success && status === 413)
      throw new RejoinError("too_large", "It is too large for a proxy on the way.");
    if (!refusal.success && status >= 400 && status < 500 && !PASSING_STATUSES.includes(status)) {
      const message = `A proxy on the way refused it (${status}).`;
      throw new RejoinError("upstream_failure", message, { reason: REFUSED_ON_THE_WAY });
    }
    if (!refusal.success) throw new RejoinError("upstream_failure", `The reply (${status}) could not be understood.`);
    if (refusal.data.code === "unauthenticated" && (route as Route) !== routes.signIn) this.unauthenticated.emit();
    throw RejoinError.fromWire(refusal.data);
  }

  #failForToken(cause: unknown): never {
    if (!(cause instanceof RejoinError && cause.code === "unauthenticated")) {
      throw new RejoinError("upstream_failure", "A token could not be fetched.", { cause });
    }
    this.unauthenticated.emit();
    throw cause;
  }

  async #request(route: Route, input: object, options: CallOptions): Promise<{ status: number; body: unknown }> {
    if (!options.signal)
      return unlessSilent(this.#clock, SILENCE_MS, (patience) =>
        this.#request(route, input, { ...options, ...patience }),
      );
    const { url: origin, fetch: send = fetch } = this.#options;
    const token = this.tokens
      ? await this.tokens.get().catch((cause) => this.#failForToken(cause))
      : this.#options.token;
    const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
    const path = route.path.replace(/:(\w+)/g, (_, name: string) => {
      const value = fields.get(name);
      fields.delete(name);
      return encodeURIComponent(value);
    });
    const inQuery = route.method === "GET" || options.file !== undefined;
    try {
      const url = new URL(API_PREFIX + path, origin);
      if (inQuery) url.search = new URLSearchParams([...fields]).toString();
      const response = await send(url, {
        method: route.method,
        headers: {
          ...(token && { Authorization: `Bearer ${token}` }),
          ...(!inQuery && { "Content-Type": "application/json" }),
          ...options.headers,
        },
        body: inQuery ? options.file : JSON.stringify(Object.fromEntries(fields)),
        cache: "no-store",
        signal: options.signal,
      });
      if (token && response.status === 401) this.tokens?.refused(token);
      return { status: response.status, body: await readJson(response, options.onProgress).catch(() => null) };
    } catch (cause) {
      throw new RejoinError("upstream_failure", `The server at ${origin} could not be reached.`, { cause });
    }
  }
}

async function readJson({ body }: Response, onProgress?: () => void): Promise<unknown> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (;;) {
    onProgress?.();
    const { value } = (await reader?.read()) ?? {};
    if (!value) return JSON.parse(text);
    text += decoder.decode(value, { stream: true });
  }
}
