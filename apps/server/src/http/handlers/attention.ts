import { RejoinError } from "@rejoin/protocol";
import type { PushDevice } from "@rejoin/store";
import type { Call, Handlers } from "../handler.ts";

const TEST_NOTICE = { title: "Rejoin", body: "Notifications reach this device.", path: "/settings", tag: "push test" };

export const attentionHandlers = {
  getReadMark: ({ conversationId }, { store, userId }) => store.readMarks.get({ conversationId, userId }),

  async markRead({ conversationId, seq }, { store, gateway, notifier, userId, credentialId }) {
    const access = { conversationId, userId };
    if (await store.readMarks.advance(access, seq)) {
      gateway.outdate("conversations", userId);
      void notifier.retractRead(access, credentialId);
    }
    return {};
  },

  sumWork: ({ conversationId, after }, { store, userId }) => store.sumWork({ conversationId, userId }, after),
  getPlan: async ({ conversationId }, { store, userId }) => ({
    message: await store.findPlan({ conversationId, userId }),
  }),
  pinConversation: ({ conversationId }, call) => setPinned(conversationId, true, call),
  unpinConversation: ({ conversationId }, call) => setPinned(conversationId, false, call),

  async getPush(_, call) {
    return { publicKey: await call.push.publicKey(), endpoint: (await findDevice(call))?.endpoint ?? null };
  },

  async subscribeToPush(target, { push, credentialId }) {
    if (!credentialId) throw new RejoinError("conflict", "Notifications need a browser's session or an API token.");
    await push.subscribe(credentialId, target);
    return {};
  },

  async unsubscribeFromPush(_, { store, credentialId }) {
    if (credentialId) await store.pushTargets.remove(credentialId);
    return {};
  },

  async testPush(_, call) {
    const device = await findDevice(call);
    if (!device) throw new RejoinError("not_found", "Notifications are off on this device.");
    await call.push.send(device, TEST_NOTICE);
    return {};
  },
} satisfies Partial<Handlers>;

async function findDevice({ store, credentialId }: Call): Promise<PushDevice | undefined> {
  return credentialId ? store.pushTargets.find(credentialId) : undefined;
}

async function setPinned(
  conversationId: string,
  pinned: boolean,
  { store, gateway, userId }: Call,
): Promise<Record<string, never>> {
  await store.setPinned({ conversationId, userId }, pinned);
  gateway.outdate("conversations", userId);
  return {};
}
