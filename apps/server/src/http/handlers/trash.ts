import type { Conversation, RouteInput } from "@rejoin/protocol";
import { stopAll } from "@rejoin/turns";
import type { Call, Handlers } from "../handler.ts";

export const trashHandlers = {
  async deleteFromTrash({ conversationId }, { store, userId, onError }) {
    await store.trash.delete({ conversationId, userId });
    await store.attachments.dropUnnamed().catch(onError);
    return {};
  },

  async emptyTrash({ until }, { store, userId, onError }) {
    const deleted = await store.trash.empty(userId, until === undefined ? undefined : new Date(until));
    await store.attachments.dropUnnamed().catch(onError);
    return { deleted };
  },
} satisfies Partial<Handlers>;

type Update = Omit<RouteInput<"updateConversation">, "trashed">;

/** Whatever else the request changes is changed while the conversation is out of the trash. */
export async function setTrashed(
  trashed: boolean,
  { conversationId, ...fields }: Update,
  call: Call,
  update: (input: Update, call: Call) => Promise<unknown>,
): Promise<{ conversation: Conversation }> {
  const { store, userId } = call;
  const access = { conversationId, userId };
  await (trashed ? store.trash.assertMayMove(access) : store.trash.takeOut(access));
  if (Object.keys(fields).length > 0) await update({ conversationId, ...fields }, call);
  if (trashed) await store.trash.add(access, stopAll);
  return { conversation: await store.getConversation(access) };
}
