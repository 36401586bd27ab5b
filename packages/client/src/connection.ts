import {
  BEARER_SUBPROTOCOL_PREFIX,
  type Cancel,
  CLOSE_TOKEN_EXPIRED,
  CLOSE_UNAUTHENTICATED,
  type ClientFrame,
  HEARTBEAT_MS,
  Listeners,
  ServerFrame,
  SUBPROTOCOL,
} from "@rejoin/protocol";
import type { ApiOptions } from "./api.ts";
import type { Platform, Socket } from "./platform.ts";
import { StateMachine } from "./state-machine.ts";
import { backoffMs, patienceMs } from "./timing.ts";

const CONNECT_PATIENCE_MS = 8000;
/** A heartbeat is overdue. That alone drops nothing, since it may be this side's timers that were late. */
const QUIET_MS = HEARTBEAT_MS + 2000;
const PONG_PATIENCE_MS = 6000;
/** Short, because after a sleep the socket is most likely dead and a person is looking at the page. */
const WAKE_PONG_MS = 1200;
/** Failures are forgotten only after this long, or a server that accepts and closes at once would be hammered. */
const STEADY_MS = 10_000;

//  stopped ──▶ connecting ──▶ open ◀──▶ probing
//                 ▲  │          │          │
//                 │  ▼          ▼          │ no answer: a new socket at once
//                 waiting ◀─────┘          ▼
//                                      connecting           any state ──▶ signed-out, which is final
type State =
  | { name: "stopped" | "waiting" | "signed-out" }
  | { name: "connecting"; link: Link }
  | { name: "open"; link: Link; cancelQuiet?: Cancel }
  | { name: "probing"; link: Link; urgent: boolean; spare?: Link };

interface Link {
  socket: Socket;
  since: number;
  /** The parts of a frame that have come so far. */
  parts: string[];
}

export type ConnectionStatus = "connecting" | "online" | "offline" | "signed-out";

/** The code with which an HTTP stand-in closes itself once a websocket is ready to take over. */
export const CLOSE_SUPERSEDED = 4000;

export interface ConnectionPlatform extends Platform {
  /** On a wake it opens a spare socket beside the probe, and keeps whichever is heard from first. */
  dialsOnWake?: boolean;
}

type FrameSchema = { safeParse(value: unknown): { success: boolean; data?: unknown } };

/** A browser cannot set a header on an upgrade, so a token goes in a subprotocol. */
export function socketAddress({ url, token }: ApiOptions, path: string): [url: string, subprotocols: string[]] {
  return [
    new URL(path, url).href.replace(/^http/, "ws"),
    token ? [SUBPROTOCOL, BEARER_SUBPROTOCOL_PREFIX + token] : [],
  ];
}

/** Keeps one socket open. It knows nothing of conversations: an open socket does not mean a current view. */
export class Connection<Incoming = ServerFrame, Outgoing = ClientFrame> {
  readonly opened = new Listeners();
  readonly closed = new Listeners();
  /** A socket never opened. Browsers do not say why, so this may be a refused credential. */
  readonly refused = new Listeners();
  readonly frames = new Listeners<Incoming>();
  readonly changed = new Listeners();
  readonly #platform: ConnectionPlatform;
  readonly #openSocket: () => Socket;
  readonly #schema: FrameSchema;
  readonly #machine: StateMachine<State>;
  #failures = 0;
  /** How many of the failures were unanswered pings. Only those can mean a slow link, so only those lengthen the wait. */
  #silences = 0;
  #stopWatchingWakes: Cancel | null = null;

  constructor(platform: ConnectionPlatform, url: string, subprotocols: string[], schema: FrameSchema = ServerFrame) {
    this.#schema = schema;
    this.#platform = platform;
    this.#openSocket = () => platform.openSocket(url, subprotocols);
    this.#machine = new StateMachine<State>({ name: "stopped" }, platform.clock, () => this.changed.emit());
  }

  get status(): ConnectionStatus {
    const { name } = this.#machine.state;
    if (name === "open") return "online";
    if (name === "signed-out") return name;
    return name === "probing" || this.#failures === 0 ? "connecting" : "offline";
  }

  /** Resolves once a socket is open and answering. If the signal aborts first, it never does. */
  online(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (this.status === "online") resolve();
      };
      const stop = this.changed.add(check);
      signal.addEventListener("abort", stop);
      check();
    });
  }

  start(): void {
    if (this.#machine.state.name !== "stopped") return;
    this.#stopWatchingWakes = this.#platform.watchWakes(() => this.wake());
    this.#connect();
  }

  stop(name: "stopped" | "signed-out" = "stopped"): void {
    if (this.#machine.state.name === "signed-out") return;
    this.#stopWatchingWakes?.();
    this.#abandonLink(() => this.#machine.enter({ name }));
  }

  /** Does nothing without an open socket. Whoever needs a frame to arrive sends it again on `opened`. */
  send(frame: Outgoing | { type: "ping" }): void {
    const { state } = this.#machine;
    if (state.name === "open" || state.name === "probing") state.link.socket.send(JSON.stringify(frame));
  }

  /** Finds out now whether the link works, instead of when a timer would. */
  wake(): void {
    const { state } = this.#machine;
    if (state.name === "waiting") this.#connect();
    else if (state.name === "open" || (state.name === "probing" && !state.urgent)) this.#probe(state.link, true);
    else if (state.name === "connecting" && this.#age(state.link) > WAKE_PONG_MS)
      this.#abandonLink(() => this.#connect());
  }

  #connect(link = this.#dial()): void {
    this.#machine.enter({ name: "connecting", link }, (stay) => {
      stay.after(patienceMs(CONNECT_PATIENCE_MS, Math.min(this.#failures, 2)), () => this.#backOff());
    });
  }

  #dial(): Link {
    const socket = this.#openSocket();
    const link: Link = { socket, since: this.#platform.clock.now(), parts: [] };
    // Whatever an abandoned socket says later is ignored.
    const isCurrent = (): boolean => "link" in this.#machine.state && this.#machine.state.link === link;
    const isSpare = (): boolean => this.#machine.state.name === "probing" && this.#machine.state.spare === link;
    socket.addEventListener("open", () => {
      if (isSpare()) this.#replaceLink();
      if (!isCurrent()) return;
      link.since = this.#platform.clock.now();
      this.#heardFrom(link);
      this.opened.emit();
    });
    socket.addEventListener("message", ({ data }) => isCurrent() && this.#receive(link, data));
    socket.addEventListener("close", ({ code }) => (isSpare() ? this.#takeSpare() : isCurrent() && this.#lose(code)));
    // A `close` always follows.
    socket.addEventListener("error", () => {});
    return link;
  }

  #takeSpare(): Link | undefined {
    const { state } = this.#machine;
    if (state.name !== "probing") return undefined;
    const { spare } = state;
    state.spare = undefined;
    return spare;
  }

  #replaceLink(): void {
    const spare = this.#takeSpare();
    this.#abandonLink(() => this.#connect(spare));
  }

  #receive(link: Link, data: unknown): void {
    if (this.#age(link) >= STEADY_MS) this.#failures = this.#silences = 0;
    const read = (text: string): ServerFrame | undefined =>
      this.#schema.safeParse(parseOrNull(text)).data as ServerFrame | undefined;
    // A frame that cannot be read is skipped. If it mattered, the gap that it leaves starts a recovery.
    let frame = read(String(data));
    if (frame?.type === "part") {
      link.parts.push(frame.text);
      frame = frame.isLast ? read(link.parts.splice(0).join("")) : undefined;
    }
    // The frame goes first, so that nobody is told "online" before hearing of a head that they have not reached.
    if (frame) this.frames.emit(frame as Incoming);
    if ("link" in this.#machine.state && this.#machine.state.link === link) this.#heardFrom(link);
  }

  #heardFrom(link: Link): void {
    if (this.#machine.state.name !== "open") this.#machine.enter({ name: "open", link });
    const { state } = this.#machine;
    if (state.name !== "open") return;
    state.cancelQuiet?.();
    state.cancelQuiet = this.#machine.stay().after(QUIET_MS, () => this.#probe(link, false));
  }

  #probe(link: Link, urgent: boolean): void {
    const spare = urgent && this.#platform.dialsOnWake ? this.#dial() : undefined;
    const probing: State = { name: "probing", link, urgent, spare };
    this.#machine.enter(probing, (stay) => {
      stay.own(() => this.#takeSpare()?.socket.close());
      this.send({ type: "ping" });
      stay.after(urgent ? WAKE_PONG_MS : patienceMs(PONG_PATIENCE_MS, this.#silences), () => {
        this.#failures++;
        this.#silences++;
        this.#replaceLink();
      });
    });
  }

  #lose(code: number): void {
    const { state } = this.#machine;
    const neverOpened = state.name === "connecting";
    const isSteady = "link" in state && this.#age(state.link) >= STEADY_MS;
    const hasSuccessor = code === CLOSE_SUPERSEDED || (state.name === "probing" && state.spare);
    if (code === CLOSE_UNAUTHENTICATED) this.stop("signed-out");
    else if (hasSuccessor || (code === CLOSE_TOKEN_EXPIRED && isSteady)) this.#replaceLink();
    else this.#backOff();
    if (neverOpened) this.refused.emit();
  }

  #backOff(): void {
    const delayMs = backoffMs(++this.#failures, this.#platform.random, this.#platform.maxBackoffMs?.());
    this.#abandonLink(() =>
      this.#machine.enter({ name: "waiting" }, (stay) => stay.after(delayMs, () => this.#connect())),
    );
  }

  /** Moves on without waiting for `close`, which a dead socket may never fire. */
  #abandonLink(moveOn: () => void): void {
    const left = this.#machine.state;
    moveOn();
    if ("link" in left) left.link.socket.close();
    if (left.name === "open" || left.name === "probing") this.closed.emit();
  }

  #age({ since }: Link): number {
    return this.#platform.clock.now() - since;
  }
}

function parseOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
