import type { Conversation } from "@rejoin/protocol";
import type { Call, Handlers } from "../handler.ts";

export const fileChangeHandlers = {
  getTurnChanges: async (input, call) => call.hosts.files.ofTurn(await find(input, call), input.turnId),
  sumChanges: async (input, call) => call.hosts.files.sum(await find(input, call)),
  getFileDiff: async (input, call) => call.hosts.files.diff(await find(input, call), input),
  previewRestore: async (input, call) => call.hosts.files.preview(await find(input, call), input),
  restoreFiles: async (input, call) => ({
    restore: await call.hosts.files.restoreFiles(await find(input, call), input),
  }),
  getLatestRestore: async (input, call) => call.hosts.files.latestRestore(await find(input, call)),
} satisfies Partial<Handlers>;

function find({ conversationId }: { conversationId: string }, { store, userId }: Call): Promise<Conversation> {
  return store.getConversation({ conversationId, userId });
}
