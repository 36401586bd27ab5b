import type { Handlers } from "../handler.ts";

export const transcriptHandlers = {
  listKnownFiles: (input, { imports }) => imports.handlers.listKnownFiles(input),
  listDigests: (input, { imports }) => imports.handlers.listDigests(input),
  saveFile: (input, { imports }) => imports.handlers.saveFile(input),
  markGone: (input, { imports }) => imports.handlers.markGone(input),
  reportImport: (input, { imports }) => imports.handlers.reportImport(input),
  getTranscript: (input, { imports }) => imports.handlers.getTranscript(input),
  planRestore: (input, { imports }) => imports.handlers.planRestore(input),
  readChunk: (input, { imports }) => imports.handlers.readChunk(input),

  async getImportStatus(_, { imports, store, userId }) {
    return { ...(await imports.status()), unindexed: store.search.index.unindexed(userId) };
  },

  async followRoots({ roots }, { imports }) {
    await imports.followRoots(roots);
    return {};
  },

  restoreTranscript: async (input, { imports }) => ({ files: await imports.restore(input) }),
  restoreAll: (input, { imports }) => imports.restoreAll(input),
  acknowledgeLosses: (_, { imports }) => imports.acknowledgeLosses().then(() => ({})),
  copyRevision: async (input, { backups }) => ({ conversationId: await backups.copyRevision(input) }),
} satisfies Partial<Handlers>;
