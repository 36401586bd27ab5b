import { Api } from "@rejoin/client";
import type { Op } from "@rejoin/protocol";
import type { History, Intent } from "../checks/history.ts";
import { PRIVATE } from "../checks/invariants.ts";
import type { Cluster } from "./cluster.ts";
import { GUEST_ID, ORIGIN, OWNER_TOKEN } from "./fixtures.ts";
import { asFetch } from "./http.ts";
import type { World } from "./world.ts";

/** Text that has to come back exactly, the halves of an emoji included. */
const AWKWARD = ["", "", "", "", "é", "\0", "\ud83d", "\ude00", "\\"];

/** The owner's API, from a program beside the servers. */
export function ownerApi(cluster: Cluster): Api {
  return new Api({ url: ORIGIN, token: OWNER_TOKEN, fetch: asFetch((request) => cluster.pick().answer(request)) });
}

/**
 * Writes to one conversation, through either server. It makes one write at a time, so that when the head moves the
 * ledger knows what moved it, without asking the store.
 */
export class Writer {
  readonly conversationId: string;
  readonly #world: World;
  readonly #api: Api;
  readonly #waiting: (() => Intent)[] = [];
  #busy = false;
  /** It outlasts a restore, so no id and no text is ever written twice. */
  #count = 0;

  constructor(world: World, api: Api, conversationId: string) {
    this.#world = world;
    this.#api = api;
    this.conversationId = conversationId;
  }

  get idle(): boolean {
    return !this.#busy;
  }

  /** New messages, appends, edits, deletions and turns. */
  write(opCount: number): void {
    this.#enqueue(() => this.#compose(opCount, (planned) => this.#anyOp(planned)));
  }

  /** Appends alone, which the store commits and relays by a path of their own. */
  stream(writeCount: number): void {
    const next = (planned: History): Op => {
      const streaming = planned.current("messages").findLast(({ status }) => status === "streaming");
      return streaming ? { type: "message.append", id: streaming.id, text: this.#words() } : this.#message(true);
    };
    for (let count = 0; count < writeCount; count++) this.#enqueue(() => this.#compose(1, next));
  }

  add(rowCount: number): void {
    this.#enqueue(() =>
      this.#compose(rowCount, () => (this.#world.random.chance(0.25) ? this.#turn() : this.#message())),
    );
  }

  rename(): void {
    this.#enqueue(() => ({ title: `Title ${++this.#count}` }));
  }

  share(shared: boolean): void {
    this.#enqueue(() => ({ shared }));
  }

  #enqueue(plan: () => Intent): void {
    this.#waiting.push(plan);
    if (!this.#busy) void this.#drain();
  }

  async #drain(): Promise<void> {
    const { ledger, scheduler } = this.#world;
    const { conversationId } = this;
    this.#busy = true;
    for (let plan = this.#waiting.shift(); plan; plan = this.#waiting.shift()) {
      const intent = plan();
      const pending = ledger.intend(conversationId, intent);
      const acknowledged = await this.#send(intent).then(Boolean, () => false);
      if (acknowledged && !pending.committed)
        scheduler.violate("store-keeps-writes", `a write to ${conversationId} was acknowledged, and not committed`);
    }
    this.#busy = false;
  }

  #send(intent: Intent): Promise<object> {
    const { conversationId } = this;
    if ("ops" in intent) return this.#api.call("write", { conversationId, ...intent });
    if ("title" in intent) return this.#api.call("updateConversation", { conversationId, ...intent });
    const member = { conversationId, userId: GUEST_ID };
    return intent.shared ? this.#api.call("share", { ...member, access: "read" }) : this.#api.call("unshare", member);
  }

  #compose(count: number, next: (planned: History) => Op): Intent {
    const planned = this.#world.ledger.history(this.conversationId).copy();
    const ops = Array.from({ length: count }, () => {
      const op = next(planned);
      planned.apply({ ops: [op] });
      return op;
    });
    return { ops };
  }

  #anyOp(planned: History): Op {
    const { random } = this.#world;
    const messages = planned.current("messages");
    const streaming = random.pick(messages.filter(({ status }) => status === "streaming").slice(-2));
    // Most readers hold the newest rows, and some are paging through the rest.
    const { id } = random.pick(random.chance(0.5) ? messages.slice(-5) : messages) ?? {};
    const roll = random.between(1, 100);
    if (roll <= 30 && streaming) return { type: "message.append", id: streaming.id, text: this.#words() };
    if (roll <= 35 && streaming) return { type: "message.put", message: { id: streaming.id, status: "complete" } };
    if (roll <= 35) return this.#message(true);
    if (roll <= 60 && id) return { type: "message.put", message: { id, text: this.#words() } };
    if (roll <= 70 && id) return { type: "message.delete", id };
    if (roll <= 82) return this.#turn(random.chance(0.7) ? random.pick(planned.current("turns"))?.id : undefined);
    return this.#message();
  }

  #message(streaming = this.#world.random.chance(0.2)): Op {
    const sort = this.#world.random.pick([
      { role: "user" },
      { role: "user" },
      { role: "user" },
      { role: "assistant" },
      { role: "assistant" },
      { role: "tool", kind: "tool", data: { name: "grep", state: "completed", raw: PRIVATE } },
      { role: "system", text: PRIVATE },
      { role: "user", kind: "context", text: PRIVATE },
    ] as const);
    const status = streaming ? "streaming" : "complete";
    return { type: "message.put", message: { id: `m${++this.#count}`, text: this.#words(), status, ...sort } };
  }

  #turn(id = `t${++this.#count}`): Op {
    const status = this.#world.random.pick(["running", "completed", "failed"] as const);
    const usage = { inputTokens: 0, outputTokens: ++this.#count };
    return { type: "turn.put", turn: { id, status, usage, error: status === "failed" ? PRIVATE : null } };
  }

  #words(): string {
    return ` w${++this.#count}${this.#world.random.pick(AWKWARD)}`;
  }
}
