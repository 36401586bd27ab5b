import { RejoinError, type RouteReply } from "@rejoin/protocol";
import type { Handlers } from "../handler.ts";

export const quotaHandlers = {
  getQuota: (_, { store, userId }) => store.quotas.read(userId),

  async listQuotas(_, { store }) {
    const quotas: RouteReply<"listQuotas">["quotas"] = [];
    // One at a time, so that a long list leaves the database's connections to others.
    for (const { id } of await store.accounts.listUsers()) {
      if (store.quotas.appliesTo(id)) quotas.push({ userId: id, ...(await store.quotas.read(id)) });
    }
    return { quotas };
  },

  async setQuota({ userId, limitBytes }, { store, gateway }) {
    await store.accounts.getUser(userId);
    if (!store.quotas.appliesTo(userId)) throw new RejoinError("conflict", "The owner has no quota.");
    await store.quotas.setLimit(userId, limitBytes);
    gateway.outdate("accounts");
    return {};
  },
} satisfies Partial<Handlers>;
