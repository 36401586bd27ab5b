import { refusalOf } from "@rejoin/protocol";
import { type ClipboardEvent, useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import type { Draft } from "../chat/draft.ts";
import { onStoredText } from "../lib/use-stored-text.ts";
import type { Attaching, Recipient } from "./attaching.ts";
import { forgetUnnamedFiles } from "./forget-files.ts";

/** A composer's attachments, and the ways in which they arrive. */
export function useAttaching(
  draft: Draft,
  recipient: Recipient | undefined,
  onError: (error: Error | null) => void,
): Attaching {
  useSyncExternalStore(onStoredText, () => draft.attachments.list.map(({ id }) => id).join());
  const { list } = draft.attachments;
  const [batches, setBatches] = useState(0);
  const [isDropping, setDropping] = useState(false);
  const mayAttach = recipient !== undefined && recipient.agent !== "demo";
  const isOffered = mayAttach && recipient.agent !== undefined;

  const attach = async (files: File[]): Promise<void> => {
    onError(mayAttach ? null : new Error(`${recipient ? "The demo" : "This conversation"} takes no attachments.`));
    if (!mayAttach) return;
    setBatches((count) => count + 1);
    try {
      const code = await import("../shell/extras.ts").catch(() => null);
      if (!code) throw new Error("Nothing was attached, since part of the page could not be loaded. Try again.");
      await code.takeIn(files, draft.attachments);
    } catch (error) {
      onError(error as Error);
    }
    setBatches((count) => count - 1);
  };

  // Anywhere on the page, since a browser would otherwise leave the page to open the file.
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDropping(mayAttach && event.type === "dragover");
    if (event.type === "drop") void attach([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const left = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, (event) => onDrag(event), { signal: left.signal });
    forgetUnnamedFiles().catch(() => {});
    return () => left.abort();
  }, []);

  const onPaste = (event: ClipboardEvent): void => {
    const { files, types } = event.clipboardData;
    // Text that is copied from a document or a spreadsheet comes with a picture of itself.
    if (files.length === 0 || (types.includes("text/html") && types.includes("text/plain"))) return;
    event.preventDefault();
    void attach([...files]);
  };

  const refusal = refusalOf(recipient?.agent, list);
  return { list, isOffered, isDropping, isBusy: batches > 0, refusal, attach, onPaste };
}
