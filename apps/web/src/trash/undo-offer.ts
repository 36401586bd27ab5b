import { Id } from "@rejoin/protocol";
import { useEffect } from "react";
import { storeText, useStoredText } from "../lib/use-stored-text.ts";

const KEY = "rejoin.undo-delete";
/** Long enough for a reload, or a slow reply. After that there is still the trash. */
const OFFER_MS = 30_000;

export interface UndoOffer {
  conversationId: string;
  /** Its other versions, if they went with it. */
  otherIds: string[];
  madeAt: number;
  /** Undo then goes back to it. */
  wasOpen: boolean;
}

export function offerUndo(conversationId: string, wasOpen: boolean, otherIds: string[]): void {
  storeText(KEY, [conversationId, Date.now(), wasOpen, ...otherIds].join(" "));
}

export const withdrawUndo = (): void => storeText(KEY, "");

/** The last Delete in this browser, while it is recent. It is stored, so it survives a reload. */
export function useUndoOffer(): UndoOffer | null {
  const [stored] = useStoredText(KEY);
  const [id, time, wasOpen, ...otherIds] = stored.split(" ");
  const { data: conversationId } = Id.safeParse(id);
  const madeAt = Number(time);
  useEffect(() => {
    if (!madeAt) return undefined;
    const timer = setTimeout(withdrawUndo, madeAt + OFFER_MS - Date.now());
    return () => clearTimeout(timer);
  }, [madeAt]);
  if (!conversationId || !(Date.now() < madeAt + OFFER_MS)) return null;
  return { conversationId, otherIds, madeAt, wasOpen: wasOpen === "true" };
}
