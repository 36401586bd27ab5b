import { SNAPSHOT_HEADER } from "@rejoin/protocol";
import { type Call, callOf } from "../checks/call.ts";
import { refereeCall } from "../checks/http-referee.ts";
import type { Wiretap } from "../checks/wiretap.ts";
import type { Cluster } from "./cluster.ts";
import { describeFields } from "./describe.ts";
import type { Hardware } from "./hardware.ts";
import type { HttpReply, HttpRequest } from "./server.ts";
import type { World } from "./world.ts";

const UNAVAILABLE: HttpReply = { status: 503, text: "" };
const FORBIDDEN: HttpReply = { status: 403, text: "" };

/** As much of `fetch` as the client's `Api` uses. */
export function asFetch(exchange: (request: HttpRequest, signal: AbortSignal) => Promise<HttpReply>): typeof fetch {
  const send = async (url: URL, init: Omit<HttpRequest, "url"> & { signal: AbortSignal }): Promise<unknown> => {
    const { status, text } = await exchange({ url, ...init }, init.signal);
    const chunks = [Buffer.from(text)];
    return { status, body: { getReader: () => ({ read: async () => ({ value: chunks.pop() }) }) } };
  };
  return send as unknown as typeof fetch;
}

/** A device's HTTP. Each request and each reply travels alone, so they overtake each other, come late or never come. */
export class Http {
  readonly #world: World;
  readonly #cluster: Cluster;
  readonly #hardware: Hardware;
  readonly #wiretap: Wiretap;
  readonly #userId: string;
  #count = 0;

  constructor(world: World, cluster: Cluster, hardware: Hardware, wiretap: Wiretap, userId: string) {
    this.#world = world;
    this.#cluster = cluster;
    this.#hardware = hardware;
    this.#wiretap = wiretap;
    this.#userId = userId;
  }

  readonly fetch = asFetch((request, signal) => {
    const { scheduler, random, tokens } = this.#world;
    const call = callOf(request, tokens);
    const label = `${this.#hardware.name} #${++this.#count}`;
    this.#wiretap.requested(call);
    return new Promise((resolve, reject) => {
      let replying = false;
      let abandoned = false;
      const abandon = (): void => {
        // An abort can come too late to stop a reply, so the client cannot rely on it.
        abandoned = !(replying && random.chance(0.7));
        if (abandoned) reject(signal.reason);
      };
      signal.addEventListener("abort", abandon);
      const reply = ({ status, text }: HttpReply): void => {
        replying = this.#travel(`${label} reply`, () =>
          this.#hardware.whenAwake(() => {
            if (abandoned) return;
            const body = JSON.parse(text || "{}");
            scheduler.note(`${label} ← ${status} ${describeFields(body)}`);
            this.#wiretap.answered(call, body, signal.aborted);
            signal.removeEventListener("abort", abandon);
            resolve({ status, text });
          }),
        );
      };
      const trouble = request.url.pathname.endsWith("/prompts") && this.#hardware.promptTrouble;
      // As a browser does when a connection that it had kept turns out to be closed.
      const isRepeated = request.url.pathname.includes("/links/") && random.chance(this.#world.mishaps.repeatedRequest);
      const loseReply = (): void => scheduler.note(`${label} reply is lost`);
      const arrive = (): void =>
        void (isRepeated ? this.#serveTwice(label, request, call) : this.#serve(label, request, call)).then(
          trouble === "lose their replies" ? loseReply : reply,
        );
      if (trouble === "come late") scheduler.after(random.between(1000, 4000), null, arrive);
      else this.#travel(label, trouble === "are refused" ? () => reply(FORBIDDEN) : arrive);
    });
  });

  async #serveTwice(label: string, request: HttpRequest, call: Call): Promise<HttpReply> {
    const first = await this.#serve(label, request, call);
    const second = await this.#serve(label, request, call);
    const wasTaken = ({ status, text }: HttpReply): boolean => status === 200 && JSON.parse(text).isClosed === false;
    if (wasTaken(first) && wasTaken(second))
      this.#world.scheduler.violate("link-carries-once", `${label} was taken twice`);
    return second;
  }

  #serve(label: string, sent: HttpRequest, call: Call): Promise<HttpReply> {
    const { scheduler, random, mishaps, tokens } = this.#world;
    const { offline, failingPaths, requestsGoTo } = this.#hardware;
    const server = requestsGoTo ?? this.#cluster.pick();
    const { pathname, searchParams } = sent.url;
    scheduler.note(
      `${label} → ${server.name}  ${sent.method} ${pathname} ${describeFields(Object.fromEntries(searchParams))}`,
    );
    if (offline || failingPaths?.test(pathname)) return Promise.resolve(UNAVAILABLE);

    const grant = sent.headers[SNAPSHOT_HEADER];
    const swapped = grant && random.chance(mishaps.counterfeitToken / 8) && tokens.counterfeitSnapshot(grant, random);
    const request = swapped ? { ...sent, headers: { ...sent.headers, [SNAPSHOT_HEADER]: swapped } } : sent;
    if (swapped) scheduler.note(`${label} has its snapshot grant swapped`);
    return refereeCall(this.#world, server, this.#userId, { ...call, counterfeit: Boolean(swapped) }, request);
  }

  /** Says whether it will arrive. */
  #travel(label: string, arrive: () => void): boolean {
    const { scheduler, random, mishaps } = this.#world;
    if (random.chance(mishaps.lostRequest)) {
      scheduler.note(`${label} is lost`);
      return false;
    }
    const late = random.chance(mishaps.lateReply);
    scheduler.after(late ? random.between(300, 3000) : random.between(1, this.#hardware.latencyMs), null, arrive);
    return true;
  }
}
