import { type ChosenModel, refusalOf, type ServerInput, type ServerReply, type TurnKey, TurnWrite } from "@rejoin/link";
import { isCodingAgent, type Message, RejoinError, validate } from "@rejoin/protocol";
import { type Changeset, demandsOf, type HostRow, type Store, type TurnRow } from "@rejoin/store";
import type { AgentSettings } from "./agent-settings.ts";
import { readRequest } from "./history.ts";
import { fixChoice } from "./models/models.ts";
import { applyOps, applyWrite, followsOn, producerOf } from "./turn-writes.ts";
import type { Turns } from "./turns.ts";

const turnEnded = (): RejoinError => new RejoinError("conflict", "The turn has ended.", { reason: "ended" });

interface HeldTurnsOptions {
  store: Store;
  turns: Turns;
  agents: AgentSettings;
  onError(error: unknown): void;
}

/** What one host may do to the turns that are leased to it. */
export class HeldTurns {
  readonly #options: HeldTurnsOptions;
  readonly #host: Pick<HostRow, "id" | "isLocal">;

  constructor(host: Pick<HostRow, "id" | "isLocal">, options: HeldTurnsOptions) {
    this.#host = host;
    this.#options = options;
  }

  async begin({ now, ...key }: ServerInput<"beginTurn">): Promise<ServerReply<"beginTurn">> {
    const { store, agents } = this.#options;
    const { agent, isUnprompted } = await this.#change(key, (changeset, turn) => {
      changeset.noteTurn(turn.id, { clockOffsetMs: now - changeset.now.getTime() });
      return { agent: changeset.conversation.agent ?? "", isUnprompted: turn.unprompted };
    });
    await agents.assertHas(agent);
    const model = agent === "model" && this.#host.isLocal ? await this.#chooseModel(key) : null;
    return { agent, model, request: await readRequest(store, { ...key, isUnprompted }, !isCodingAgent(agent)) };
  }

  async readSteer({ steerId, ...key }: ServerInput<"readSteer">): Promise<Message> {
    const { store } = this.#options;
    const access = { conversationId: key.conversationId, userId: null };
    const promptId = await store.mutate({
      ...access,
      needs: { turns: [key.turnId, steerId] },
      apply: (changeset) => {
        const steer = changeset.turn(steerId);
        return steer?.steers === this.#leasedTurn(changeset, key.turnId).id ? steer.promptId : null;
      },
    });
    if (!promptId) throw new RejoinError("not_found", "There is no such prompt.");
    return store.getMessage(access, promptId);
  }

  noteDelivery({ sessionId, ...key }: ServerInput<"noteDelivery">): Promise<void> {
    return this.#change(key, (changeset, { id }) => {
      changeset.putTurn({ id, delivered: true }, "driver");
      if (changeset.conversation.sessionId !== sessionId) changeset.putConversation({ sessionId });
    });
  }

  /** They reach the store together, and so share a commit. */
  writeAll({ writes }: ServerInput<"writeTurns">): Promise<ServerReply<"writeTurns">> {
    return Promise.all(
      writes.map(async (write) => {
        try {
          await this.#write(validate(TurnWrite, write));
          return null;
        } catch (error) {
          return refusalOf(error, this.#options.onError);
        }
      }),
    );
  }

  /** Most writes are a token, and need little read. The others go by the queue, which reads all that is unfinished. */
  async #write(write: TurnWrite): Promise<void> {
    const { store, turns } = this.#options;
    const { conversationId } = write;
    const ops = write.ops.filter((op) => op.type !== "turn.note");
    const { needs, bytes, messagesOnly } = demandsOf({ ops, producer: { id: producerOf(write), n: write.first } });
    needs.turns = [write.turnId];
    const applyIfPlain = (changeset: Changeset): boolean => {
      const turn = this.#leasedTurn(changeset, write.turnId);
      const isPlain = turn.status === "running" && followsOn(changeset, write);
      if (isPlain) applyOps(changeset, turn, write);
      return isPlain;
    };
    const mayBePlain = !write.ending && ops.length === write.ops.length;
    // Spelled out, since spreading objects is slow and a host sends thousands of these a second.
    const plain = { conversationId, userId: null, needs, bytes, messagesOnly, apply: applyIfPlain };
    if (mayBePlain && (await store.mutate(plain))) return;

    const wholeRows = { ...needs, messages: [...needs.messages, ...needs.messageSizes] };
    const apply = (changeset: Changeset): boolean =>
      applyWrite(changeset, this.#leasedTurn(changeset, write.turnId), write);
    if (!(await turns.change({ conversationId, userId: null }, wholeRows, apply, { bytes }))) throw turnEnded();
  }

  /** The turn records the model that it goes to. */
  async #chooseModel(key: TurnKey): Promise<ChosenModel | null> {
    const { models } = this.#options.agents;
    const fallback = await models.defaultChoice();
    if (!fallback) return null;
    const chosen = await models.resolve(await this.#change(key, (changeset) => fixChoice(changeset, fallback)));
    await this.#change(key, (changeset, { id }) => changeset.putTurn({ id, model: chosen.model }, "driver"));
    return chosen;
  }

  #change<Result>(
    { conversationId, turnId }: TurnKey,
    apply: (changeset: Changeset, turn: TurnRow) => Result,
  ): Promise<Result> {
    return this.#options.store.mutate({
      conversationId,
      userId: null,
      needs: { turns: [turnId] },
      apply: (changeset) => {
        const turn = this.#leasedTurn(changeset, turnId);
        if (turn.status !== "running") throw turnEnded();
        return apply(changeset, turn);
      },
    });
  }

  /** The fence: a host that has lost a turn can write nothing more to it. */
  #leasedTurn(changeset: Changeset, turnId: string): TurnRow {
    const turn = changeset.turn(turnId);
    if (turn?.leaseHolder === this.#host.id) return turn;
    throw turnEnded();
  }
}
