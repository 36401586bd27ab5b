import type { Grants } from "@rejoin/gateway";
import { type Cancel, type ClientFrame, type Clock, GRANT_LIFETIME_S, type ServerFrame } from "@rejoin/protocol";
import { SMALL_WINDOW_BYTES } from "../small-limits.ts";
import { describeFrame } from "../world/describe.ts";
import { GUEST_ID } from "../world/fixtures.ts";
import type { World } from "../world/world.ts";
import { type Invariant, PRIVATE } from "./invariants.ts";
import { type Holder, type Issued, sameHolder } from "./token-book.ts";

const PROMISED_HEARTBEAT_MS = 5000;

export interface RefereedServer {
  name: string;
  alive: boolean;
  clock: Clock;
  followed: Set<() => string[]>;
  services: { grants: Grants };
}

interface Ends {
  toGateway(frame: ClientFrame): void;
  toClient(frame: ServerFrame): void;
}

interface Subscription {
  request: ClientFrame<"subscribe">;
  holder: Holder;
  /** The ledger's count of access changes when it was asked for, if its reader was barred then. */
  barredAt: number | null;
  era: number;
  epoch: string;
  stream: { cursor: number; sent: number; grant?: string; unacknowledged: { to: number; bytes: number }[] } | null;
}

/**
 * Stands at the gateway's end of one socket, works out from the rules what each answer must be, and compares. An honest
 * client never tries most of the rules for ACKs, so it also slips in some that must be refused.
 */
export class GatewayReferee {
  readonly #world: World;
  readonly #server: RefereedServer;
  readonly #userId: string;
  readonly #ends: Ends;
  readonly #subscriptions = new Map<string, Subscription>();
  readonly #stops: Cancel[];
  #lastHeartbeat: number;
  /** The ACK that the gateway is answering now, and the rules that it breaks. */
  #ack: { frame: ClientFrame<"ack">; faults: string[]; hidden: boolean } | null = null;

  constructor(world: World, server: RefereedServer, userId: string, ends: Ends) {
    const { scheduler } = world;
    this.#world = world;
    this.#server = server;
    this.#userId = userId;
    this.#ends = ends;
    this.#lastHeartbeat = scheduler.now;
    const followed = (): string[] => [...this.#subscriptions.values()].map(({ holder }) => holder.conversationId);
    server.followed.add(followed);
    this.#stops = [
      () => server.followed.delete(followed),
      scheduler.settled.add(() => {
        if (server.alive && scheduler.now - this.#lastHeartbeat > PROMISED_HEARTBEAT_MS)
          this.#violate("heartbeats", "is late with one");
      }),
    ];
  }

  end(): void {
    for (const stop of this.#stops) stop();
  }

  /** From the client. */
  receive(frame: ClientFrame): void {
    if (!this.#server.alive) return;
    if (frame.type === "ack") this.#receiveAck(frame);
    else if (frame.type === "subscribe") this.#receiveSubscribe(frame);
    else {
      if (frame.type === "unsubscribe") this.#subscriptions.delete(frame.sub);
      this.#ends.toGateway(frame);
    }
  }

  /** From the gateway. */
  send(text: string): void {
    const frame: ServerFrame = JSON.parse(text);
    const subscription = "sub" in frame ? this.#subscriptions.get(frame.sub ?? "") : undefined;
    const ack = frame.type === "acked" || frame.type === "error" ? this.#ack : null;
    if (frame.type === "heads") this.#checkHeartbeat(frame);
    else if (ack) this.#checkAckAnswer(frame, ack.frame, ack.faults);
    else if (frame.type === "error" || frame.type === "removed") this.#subscriptions.delete(frame.sub ?? "");
    else if (frame.type === "subscribed" && subscription) this.#checkSubscribed(frame, subscription);
    else if (frame.type === "changes") this.#checkChanges(frame, subscription, text);
    if (!ack?.hidden) this.#ends.toClient(frame);
  }

  #receiveSubscribe(sent: ClientFrame<"subscribe">): void {
    const { random, mishaps, tokens, ledger } = this.#world;
    const { conversationId, binding = "", roles, resumeGrant } = sent;
    const generation = tokens.issued.get(binding)?.generation ?? null;
    const holder = { userId: this.#userId, conversationId, generation, filter: `${roles}` };
    let request = sent;
    if (resumeGrant && random.chance(mishaps.counterfeitToken)) {
      const wrong = [...tokens.issued.keys()].filter((token) => this.#grantFaults(token, holder).length === 1);
      request = { ...sent, resumeGrant: random.pick(wrong) ?? tokens.forge(resumeGrant) };
    }
    const barredAt = ledger.mayRead(holder) ? null : ledger.accessChanges;
    this.#subscriptions.set(sent.sub, {
      request,
      holder,
      barredAt,
      era: ledger.era,
      epoch: ledger.epoch,
      stream: null,
    });
    this.#ends.toGateway(request);
  }

  #receiveAck(honest: ClientFrame<"ack">): void {
    const { random, mishaps, scheduler } = this.#world;
    const counterfeit = random.chance(mishaps.counterfeitToken) && this.#counterfeit(honest);
    if (counterfeit) {
      scheduler.note(`a counterfeit is slipped in: ${describeFrame(counterfeit)}`);
      // The client seldom hears of it, so that its own ACK shows whether the refused one moved anything.
      this.#submit(counterfeit, random.chance(0.9));
    }
    this.#submit(honest, false);
    // Repeating an ACK with the grant that it earned must always work.
    const earned = this.#subscriptions.get(honest.sub)?.stream?.grant;
    if (counterfeit && earned) this.#submit({ ...honest, resumeGrant: earned }, true);
  }

  /** The gateway answers an ACK before `toGateway` returns. */
  #submit(frame: ClientFrame<"ack">, hidden: boolean): void {
    this.#ack = { frame, faults: this.#ackFaults(frame), hidden };
    this.#ends.toGateway(frame);
    this.#ack = null;
  }

  /** An ACK that breaks exactly one rule, with each rule as likely as any other. */
  #counterfeit(honest: ClientFrame<"ack">): ClientFrame<"ack"> | undefined {
    const { random, tokens } = this.#world;
    const subscription = this.#subscriptions.get(honest.sub);
    const { cursor = 0, sent = 0 } = subscription?.stream ?? {};
    if (subscription?.holder.generation === null) {
      // As another tab of the same person's would hold, if it were further on.
      const { userId, conversationId } = subscription.holder;
      const reader = { userId, conversationId, roles: null, plugin: null };
      this.#record(
        this.#server.services.grants.mint("resume", reader, { seq: sent + 1, writtenIn: null, epoch: 0 }),
        "resume",
        subscription,
        sent + 1,
      );
    }
    const byFault = new Map<string, ClientFrame<"ack">>();
    for (const resumeGrant of [...tokens.issued.keys(), tokens.forge(honest.resumeGrant)]) {
      for (const seq of [Math.max(0, cursor - 1), cursor, sent, sent + 1]) {
        const frame = { ...honest, seq, resumeGrant };
        const [fault, ...others] = this.#ackFaults(frame);
        if (fault && others.length === 0) byFault.set(fault, frame);
      }
    }
    return random.pick([...byFault.values()]);
  }

  #ackFaults({ sub, seq, resumeGrant }: ClientFrame<"ack">): string[] {
    const { holder, stream } = this.#subscriptions.get(sub) ?? {};
    if (!holder || !stream) return ["no subscription"];
    const faults = this.#grantFaults(resumeGrant, holder);
    if ((this.#world.tokens.issued.get(resumeGrant)?.position ?? 0) > seq) faults.push("a grant past it");
    if (seq < stream.cursor) faults.push("a position before the cursor");
    if (seq > stream.sent) faults.push("a position never sent");
    return faults;
  }

  #grantFaults(token: string, holder: Holder): string[] {
    const issued = this.#world.tokens.issued.get(token);
    if (!issued) return ["a forged grant"];
    const faults = [];
    if (issued.purpose !== "resume") faults.push("a grant for another purpose");
    if (!sameHolder(issued, holder)) faults.push("another reader's grant");
    if (this.#server.clock.now() >= issued.expiresAt) faults.push("an expired grant");
    return faults;
  }

  #checkAckAnswer(answer: ServerFrame, ack: ClientFrame<"ack">, faults: string[]): void {
    const subscription = this.#subscriptions.get(ack.sub);
    if (answer.type === "error" && faults.length === 0)
      this.#violate("good-token-accepted", `refuses an ACK of ${ack.seq}: ${answer.error.message}`);
    if (answer.type !== "acked") return;
    if (faults.length > 0) this.#violate("bad-token-refused", `accepts an ACK with ${faults.join(" and ")}`);
    if (!subscription?.stream) return;
    const { stream } = subscription;
    stream.cursor = ack.seq;
    stream.grant = answer.resumeGrant;
    stream.unacknowledged = stream.unacknowledged.filter(({ to }) => to > ack.seq);
    this.#record(answer.resumeGrant, "resume", subscription, ack.seq);
  }

  #checkSubscribed(frame: ServerFrame<"subscribed">, subscription: Subscription): void {
    const { ledger, tokens } = this.#world;
    const { resumeGrant, mark, maxOrdinal = Number.POSITIVE_INFINITY, after = 0 } = subscription.request;
    const { disposition, cursor, watermark } = frame;
    if (subscription.barredAt === ledger.accessChanges) this.#violate("access-checked", `subscribes ${this.#userId}`);

    const grant =
      resumeGrant && this.#grantFaults(resumeGrant, subscription.holder).length === 0 && tokens.issued.get(resumeGrant);
    // A gateway cannot tell a new epoch from a restore, after which a good grant may name a position that has changed.
    const mayReplace = resumeGrant && (!grant || ledger.era > 0 || grant.epoch !== ledger.epoch);
    const { conversationId } = subscription.holder;
    const isNear = ledger.history(conversationId).at("messages", watermark).length <= maxOrdinal;
    const isUndoubted = ledger.era === 0 && this.#world.tokens.marks.get(mark ?? "") === ledger.epoch;
    if (disposition !== "replay" && !frame.changesOnly && isNear && isUndoubted)
      this.#violate("costs-what-changed", `has a reader at ${after} read everything again`);
    if (frame.changesOnly && (!mark || (!isNear && ledger.era === 0)))
      this.#violate("right-disposition", "sends changes only, to a reader that cannot use them");
    if (frame.mark) this.#world.tokens.marks.set(frame.mark, subscription.epoch);
    const start = frame.changesOnly ? after : watermark;
    const allowed = [
      resumeGrant === undefined && `fresh ${start}`,
      grant && `replay ${Math.max(grant.position, after)}`,
      mayReplace && `replaced ${start}`,
    ].filter(Boolean);
    if (!allowed.includes(`${disposition} ${cursor}`))
      this.#violate("right-disposition", `answers ${disposition} ${cursor}, not ${allowed.join(" or ")}`);

    subscription.stream = { cursor, sent: cursor, unacknowledged: [] };
    this.#record(frame.resumeGrant, "resume", subscription, cursor);
    this.#record(frame.snapshotGrant, "snapshot", subscription, watermark);
  }

  #checkChanges({ from, to }: ServerFrame<"changes">, subscription: Subscription | undefined, text: string): void {
    if (subscription?.stream?.sent !== from) {
      this.#violate("frames-unbroken", `sends changes from ${from}, after ${subscription?.stream?.sent ?? "the end"}`);
      return;
    }
    const { ledger } = this.#world;
    const { holder, stream, era } = subscription;
    const waitingBytes = stream.unacknowledged.reduce((sum, { bytes }) => sum + bytes, 0);
    if (waitingBytes >= SMALL_WINDOW_BYTES)
      this.#violate("window-bounded", `sends more with ${waitingBytes} bytes unacknowledged`);
    if (holder.generation !== null && text.includes(PRIVATE))
      this.#violate("safe-view", "sends a panel something private");
    if (holder.userId === GUEST_ID && era === ledger.era && !ledger.history(holder.conversationId).sharedSince(to))
      this.#violate("access-checked", `sends the guest changes up to ${to}`);
    stream.sent = to;
    stream.unacknowledged.push({ to, bytes: Buffer.byteLength(text) });
  }

  #checkHeartbeat({ heads }: ServerFrame<"heads">): void {
    this.#lastHeartbeat = this.#world.scheduler.now;
    for (const [sub, { stream }] of this.#subscriptions) {
      if (stream && (heads[sub] ?? -1) < stream.sent)
        this.#violate("heartbeats", `gives ${sub} the head ${heads[sub]}`);
    }
  }

  #record(token: string, purpose: Issued["purpose"], { holder, era, epoch }: Subscription, position: number): void {
    const expiresAt = this.#server.clock.now() + GRANT_LIFETIME_S * 1000;
    this.#world.tokens.issued.set(token, { ...holder, purpose, position, expiresAt, era, epoch });
  }

  #violate(invariant: Invariant, what: string): void {
    this.#world.scheduler.violate(invariant, `${this.#server.name} ${what}`);
  }
}
