import { realpathSync } from "node:fs";
import { join } from "node:path";
import { routes, systemClock } from "@rejoin/protocol";
import { createDatabase, failTest, makeScratchFolder, removeFolder, writeTo } from "@rejoin/testing";
import { agentRoots, Importer, restore } from "@rejoin/transcripts";
import { onTestFinished } from "vitest";
import { startHost, startServerSide } from "../../../apps/host/test/pair.ts";

/** A store on PostgreSQL, its backups, a host, and a scratch home for agents' files. */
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
    backupApi: {
      async call(name, input) {
        await rig.intercept(name, input);
        rig.calls.push({ name, ...input });
        return overHttp(rig)[name](routes[name].input.parse(input));
      },
    },
    async start() {
      const server = await startServerSide({ url, clock });
      const { row, quit } = await startHost(server, machine);
      const { store, backups, importers, hosts } = server;
      Object.assign(rig, { store, backups, importers, transcripts: hosts.transcripts, sessions: hosts.sessions });
      rig.follow = (roots) => hosts.transcripts.follow(row, roots);
      rig.status = async () => ({ ...(await hosts.transcripts.listRoots(row)), ...(await importers.status()) });
      rig.stop = () => quit().then(server.close);
    },
    restart: () => rig.stop().then(rig.start),
    import: (roots = rig.roots) => new Importer({ ...machine, backupApi: rig.backupApi }).importOnce(roots),
    restore: (id, options) => restore({ ...machine, backupApi: rig.backupApi, id, ...options }),
    claudeFile: (name, content) => writeTo(join(home, ".claude/projects/-app", name), content),
    codexFile: (name, content) => writeTo(join(home, ".codex", name), content),
    sentBytes: () => rig.calls.splice(0).reduce((sum, { chunk }) => sum + (chunk?.size ?? 0), 0),
    list: async (filter) => (await rig.store.listConversations("owner", { limit: 200, ...filter })).conversations,
    transcript: (id) => rig.transcripts.describe(id),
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

/** As the server answers `rejoin import`. */
function overHttp({ backups, importers, transcripts }) {
  return {
    ...Object.fromEntries(
      ["listKnownFiles", "listDigests", "markGone", "planRestore", "readChunk"].map((name) => [
        name,
        (input) => backups[name](input),
      ]),
    ),
    saveFile: (input) => importers.saveFile(input),
    reportImport: (input) => importers.report(input),
    getTranscript: ({ id }) => transcripts.describe(id),
  };
}
