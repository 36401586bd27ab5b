import type { Handlers } from "../handler.ts";

export const transcriptHandlers = {
  claimMachineName: async (input, { importers }) => ({ name: await importers.claimName(input) }),
  listKnownFiles: (input, { backups }) => backups.listKnownFiles(input),
  listDigests: (input, { backups }) => backups.listDigests(input),
  saveFile: (input, { importers }) => importers.saveFile(input),
  markGone: (input, { backups }) => backups.markGone(input).then(() => ({})),
  reportImport: (input, { importers }) => importers.report(input),
  getTranscript: ({ id }, { hosts }) => hosts.transcripts.describe(id),
  planRestore: (input, { backups }) => backups.planRestore(input),
  readChunk: (input, { backups }) => backups.readChunk(input),

  async getImportStatus({ hostId }, { hosts, importers, store, userId }) {
    return {
      ...(await hosts.transcripts.listRoots(await hosts.registry.get(hostId))),
      ...(await importers.status()),
      unindexed: store.search.index.unindexed(userId),
      isService: Boolean(process.env.REJOIN_SERVICE?.trim()),
    };
  },

  async followRoots({ hostId, roots }, { hosts }) {
    await hosts.transcripts.follow(await hosts.registry.get(hostId), roots);
    return {};
  },

  restoreTranscript: (input, { hosts }) => hosts.transcripts.restoreTranscript(input),
  restoreAll: (input, { hosts }) => hosts.transcripts.restoreAll(input),
  acknowledgeLosses: (_, { importers }) => importers.acknowledgeLosses().then(() => ({})),
  copyRevision: async (input, { backups }) => ({ conversationId: await backups.copyRevision(input) }),
} satisfies Partial<Handlers>;
