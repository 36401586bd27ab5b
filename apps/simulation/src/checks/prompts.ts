import type { Store } from "@rejoin/store";
import { CODING_AGENT_ID } from "../world/fixtures.ts";
import type { World } from "../world/world.ts";

/** What the person has sent to one chat and not taken back, in the order in which they meant it. */
export interface MeantChat {
  id: string;
  agent: string;
  texts: string[];
}

/** Once the outbox is empty, each agent must have just what was meant for it: as written, in order, and once. */
export async function checkPrompts({ scheduler, ledger }: World, store: Store, meant: MeantChat[]): Promise<void> {
  // A restore loses prompts that had been accepted.
  if (ledger.era > 0) return;
  const { conversations } = await scheduler.finish(store.listConversations("owner", { limit: 1000 }));
  const driven = conversations.filter(({ agent }) => agent && agent !== CODING_AGENT_ID);
  for (const id of new Set([...meant, ...driven].map((chat) => chat.id))) {
    const [wanted, found] = [meant.find((chat) => chat.id === id), driven.find((chat) => chat.id === id)];
    const page =
      found && (await scheduler.finish(store.readMessages({ conversationId: id, userId: "owner" }, { limit: 1000 })));
    const got = describe(found?.agent, page?.rows.map(({ text }) => text) ?? []);
    const expected = describe(wanted?.agent, wanted?.texts ?? []);
    if (got !== expected) scheduler.violate("prompts-as-meant", `${id} has ${got}, and not ${expected}`);
  }
}

function describe(agent: string | null | undefined, texts: string[]): string {
  return texts.length > 0 ? `${JSON.stringify(texts)} for ${agent}` : "no prompt";
}
