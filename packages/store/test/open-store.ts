import {
  createDatabase,
  failTest,
  ManualClock,
  makeScratchFolder,
  removeFolder,
  seedEmbeddedDatabase,
} from "@rejoin/testing";
import { Store } from "../src/index.ts";

export async function openStore(location, clock = new ManualClock(), onError = failTest) {
  const store = await Store.open({ location, clock, onError });
  await store.accounts.ensureUser({ id: "owner", name: "Owner" });
  return store;
}

/** Gives the access to a new conversation. */
export async function newConversation(store, fields = {}) {
  const { id } = await store.createConversation("owner", fields);
  return { conversationId: id, userId: "owner" };
}

export const DATABASES = {
  async PGlite() {
    const folder = seedEmbeddedDatabase(makeScratchFolder());
    return { location: { folder }, cleanUp: () => removeFolder(folder) };
  },
  PostgreSQL: async () => ({ location: { url: await createDatabase() }, cleanUp: () => {} }),
};
