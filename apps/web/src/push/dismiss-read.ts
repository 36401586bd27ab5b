import type { Api } from "@rejoin/client";
import { RejoinError } from "@rejoin/protocol";
import { shownNotifications } from "./browser-push.ts";

/** Closes the notices of conversations that have gone, or have been read elsewhere, of which an iPhone gets no push. */
export async function dismissReadNotifications(api: Api): Promise<void> {
  for (const shown of await shownNotifications()) {
    if (await isReadOrGone(api, shown.tag)) shown.close();
  }
}

function isReadOrGone(api: Api, conversationId: string): Promise<boolean> {
  return Promise.all([
    api.call("getReadMark", { conversationId }),
    api.call("getConversation", { conversationId }),
  ]).then(
    ([mark, { conversation }]) => mark.seq >= conversation.head,
    (error) => RejoinError.from(error).code === "not_found",
  );
}
