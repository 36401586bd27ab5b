import type { Ending, ServerInput, ServerReply, TurnKey } from "@rejoin/link";
import { isCodingAgent, RejoinError } from "@rejoin/protocol";
import { type Changeset, demandsOf, type HostRow, type Store, type TurnRow } from "@rejoin/store";
import type { AgentSettings } from "./agent-settings.ts";
import { readRequest } from "./history.ts";
import { end } from "./queue.ts";
import type { Turns } from "./turns.ts";

interface HeldTurnsOptions {
  store: Store;
  turns: Turns;
  agents: AgentSettings;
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
    const agent = await this.#change(key, (changeset, turn) => {
      changeset.noteClockOffset(turn, now - changeset.now.getTime());
      return changeset.conversation.agent ?? "";
    });
    await agents.assertHas(agent);
    const model = agent === "model" && this.#host.isLocal ? await agents.modelEndpoint() : null;
    return { agent, model, request: await readRequest(store, key, !isCodingAgent(agent)) };
  }

  noteDelivery({ sessionId, ...key }: ServerInput<"noteDelivery">): Promise<void> {
    return this.#change(key, (changeset, { id }) => {
      changeset.putTurn({ id, delivered: true }, "driver");
      if (changeset.conversation.sessionId !== sessionId) changeset.putConversation({ sessionId });
    });
  }

  write({ conversationId, turnId, first, ops, ending }: ServerInput<"writeTurn">): Promise<void> {
    const { store, turns } = this.#options;
    const access = { conversationId, userId: null };
    // The colon keeps this id apart from any writer's.
    const id = `turn:${turnId}`;
    const { needs: ofOps, bytes, messagesOnly } = demandsOf({ ops, producer: { id, n: first } });
    const needs = { ...ofOps, turns: [turnId] };
    const apply = (changeset: Changeset): void => {
      const turn = this.#leasedTurn(changeset, turnId);
      for (const [index, op] of ops.entries()) {
        if (op.type === "turn.put") throw new RejoinError("forbidden", "A host ends a turn with its ending.");
        if (changeset.advanceProducer({ id, n: first + index })) changeset.apply(op, "driver");
      }
      if (ending) end(changeset, turn, { ...ending, at: endedAt(changeset, turn, ending) });
    };
    return ending
      ? turns.change(access, needs, apply, bytes)
      : store.mutate({ ...access, needs, bytes, messagesOnly, apply });
  }

  #change<Result>(
    { conversationId, turnId }: TurnKey,
    apply: (changeset: Changeset, turn: TurnRow) => Result,
  ): Promise<Result> {
    return this.#options.store.mutate({
      conversationId,
      userId: null,
      needs: { turns: [turnId] },
      apply: (changeset) => apply(changeset, this.#leasedTurn(changeset, turnId)),
    });
  }

  /** The fence: a host that has lost a turn can write nothing more to it. */
  #leasedTurn(changeset: Changeset, turnId: string): TurnRow {
    const turn = changeset.turn(turnId);
    if (turn?.leaseHolder === this.#host.id) return turn;
    throw new RejoinError("conflict", "The turn has ended.", { reason: "ended" });
  }
}

/** By the server's clock. An ending can have waited in a spool for hours. */
function endedAt({ now }: Changeset, { startedAt, clockOffsetMs }: TurnRow, { at }: Ending): Date {
  if (clockOffsetMs === null) return now;
  return new Date(Math.min(now.getTime(), Math.max(startedAt.getTime(), at - clockOffsetMs)));
}
