import { type Conversation, newId, type RouteArguments } from "@rejoin/protocol";
import { useAction, useRejoin } from "@rejoin/react";
import { hashKey, type UseMutationResult } from "@tanstack/react-query";
import { useState } from "react";
import { conversationPath, navigate } from "../lib/navigation.tsx";

type Wanted = Omit<RouteArguments<"forkConversation">, "id">;

/** Makes a version and opens it. The same request keeps its id, so trying again after a lost reply makes no second version. */
export function useFork(prepare: (fork: Conversation) => unknown): UseMutationResult<void, Error, Wanted> {
  const { api } = useRejoin();
  const [ids] = useState(() => new Map<string, string>());
  return useAction(async (wanted: Wanted) => {
    const key = hashKey([{ ...wanted, fingerprint: undefined, stop: undefined }]);
    ids.set(key, ids.get(key) ?? newId());
    const { conversation } = await api.call("forkConversation", { ...wanted, id: ids.get(key) });
    await prepare(conversation);
    navigate(conversationPath(conversation.id));
  });
}
