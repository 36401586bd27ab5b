import { newId, RejoinError } from "@rejoin/protocol";
import { useState } from "react";

type WithId = <Reply>(name: string, send: (id: string) => Promise<Reply>) => Promise<Reply>;

/** Gives each name an id, and keeps it until the server has answered, so that asking again makes no second one. */
export function useRequestIds(): WithId {
  const [ids] = useState(() => new Map<string, string>());
  return async (name, send) => {
    const key = name.trim();
    const id = ids.get(key) ?? newId();
    ids.set(key, id);
    try {
      const reply = await send(id);
      ids.delete(key);
      return reply;
    } catch (error) {
      if (error instanceof RejoinError && error.code === "conflict") ids.delete(key);
      throw error;
    }
  };
}
