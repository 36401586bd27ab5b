import { realpathSync } from "node:fs";
import { join } from "node:path";
import { routes, systemClock } from "@rejoin/protocol";
import { Store } from "@rejoin/store";
import { createDatabase, failTest, makeScratchFolder, removeFolder, writeTo } from "@rejoin/testing";
import { agentRoots, Importer, restore } from "@rejoin/transcripts";
import { onTestFinished } from "vitest";
import { Backups, Imports } from "../src/index.ts";

/** A store on PostgreSQL, its backups, and a scratch home for agents' files. */
export async function startRig(clock = systemClock) {
  const home = realpathSync(makeScratchFolder());
  const url = await createDatabase();
  const machine = { host: "desk", clock, environment: { home, env: { PATH: `${home}/bin:${process.env.PATH}` } } };

  const rig = {
    ...machine,
    home,
    url,
    onError: failTest,
    roots: agentRoots(machine.environment),
    /** Every call that an importer has made. */
    calls: [],
    /** Hears of each call before it is made, and may throw. */
    intercept: () => {},
    vault: {
      async call(name, input) {
        await rig.intercept(name, input);
        rig.calls.push({ name, ...input });
        return rig.imports.handlers[name](routes[name].input.parse(input));
      },
    },
    async start() {
      rig.store = await Store.open({ location: { url }, clock, onError: failTest });
      await rig.store.accounts.ensureUser({ id: "owner", name: "Owner" });
      rig.backups = await Backups.open({ store: rig.store, ownerId: "owner", clock, onError: failTest });
      rig.imports = new Imports({ ...machine, backups: rig.backups, store: rig.store, onError: failTest });
      rig.backups.start();
      await rig.imports.start();
    },
    async stop() {
      await Promise.all([rig.imports.close(), rig.backups.close()]);
      await rig.store.close();
    },
    restart: () => rig.stop().then(rig.start),
    import: (roots = rig.roots) => new Importer({ ...machine, vault: rig.vault }).importOnce(roots),
    restore: (id, options) => restore({ ...machine, vault: rig.vault, id, ...options }),
    claudeFile: (name, content) => writeTo(join(home, ".claude/projects/-app", name), content),
    codexFile: (name, content) => writeTo(join(home, ".codex", name), content),
    sentBytes: () => rig.calls.splice(0).reduce((sum, { chunk }) => sum + (chunk?.size ?? 0), 0),
    list: async (filter) => (await rig.store.listConversations("owner", { limit: 200, ...filter })).conversations,
    transcript: (id) => rig.imports.handlers.getTranscript({ id }),
    access: async (id) => ({ conversationId: (await rig.transcript(id)).conversationId, userId: "owner" }),
    conversation: async (id) => rig.store.getConversation(await rig.access(id)),
    messages: async (id) => (await rig.store.readMessages(await rig.access(id), { limit: 200 })).rows,
    texts: async (id) => (await rig.messages(id)).map(({ text }) => text),
  };
  await rig.start();
  onTestFinished(async () => {
    await rig.stop();
    removeFolder(home);
  });
  return rig;
}
