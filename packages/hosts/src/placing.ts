import { type Conversation, RejoinError } from "@rejoin/protocol";
import type { HostRow, Store } from "@rejoin/store";
import type { Registry } from "./registry.ts";

type Placed = Pick<Conversation, "id" | "hostId" | "host">;

/** Which host a conversation's agent, panes and files are on. */
export class Placing {
  readonly #store: Store;
  readonly #registry: Registry;

  constructor(store: Store, registry: Registry) {
    this.#store = store;
    this.#registry = registry;
  }

  /** The one that it is placed on. If it has none, the machine where its transcript is, or else this server's own. */
  async hostOf({ id, hostId, host: name }: Placed): Promise<HostRow> {
    const registry = this.#registry;
    if (hostId && !registry.find(hostId)) await registry.refresh();
    const placed = registry.find(hostId) ?? registry.findByName(name);
    if (placed) return placed;
    const sightings = (await this.#store.transcripts.load(id))?.sightings ?? [];
    const seenOn = sightings.flatMap(({ host }) => registry.findByName(host) ?? []);
    return seenOn.find((host) => registry.isOwn(host)) ?? seenOn[0] ?? registry.get();
  }

  /** As `hostOf`, and it stays there from now on. */
  async settle(conversation: Placed): Promise<HostRow> {
    const host = await this.hostOf(conversation);
    if (conversation.hostId !== host.id) await this.place(conversation, host);
    return host;
  }

  place({ id, hostId }: Placed, host: HostRow): Promise<void> {
    return this.#store.mutate({
      conversationId: id,
      userId: null,
      needs: {},
      apply(changeset) {
        if (changeset.conversation.hostId === hostId) changeset.putConversation({ hostId: host.id, host: host.name });
      },
    });
  }

  /** Gives a conversation to a host that asks about it. A local host could read the database itself. */
  async reach(host: HostRow, conversationId: string): Promise<Conversation> {
    const conversation = await this.#store.getConversation({ conversationId, userId: null });
    if (host.isLocal || (await this.hostOf(conversation)).id === host.id) return conversation;
    throw new RejoinError("forbidden", "That conversation is on another machine.");
  }
}
