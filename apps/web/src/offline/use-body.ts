import { useOnReconnect } from "@rejoin/react";
import { useEffect, useEffectEvent, useState } from "react";
import { type BodyKey, copyStore } from "./copy-store.ts";

export interface Body {
  bytes?: ArrayBuffer;
  error?: Error;
  retry(): void;
}

/** Bytes that are too many to come with their row. They are fetched while they are shown, and kept on this device. */
export function useBody(
  [conversationId, name]: BodyKey,
  fetchBytes: (signal: AbortSignal) => Promise<ArrayBuffer>,
): Body {
  const [state, setState] = useState<Omit<Body, "retry"> & { name?: string }>({});
  const [tries, setTries] = useState(0);
  const retry = (): void => setTries(tries + 1);
  // A request may also be hanging on the link that died.
  useOnReconnect(() => void (state.name === name && state.bytes ? null : retry()));
  const load = useEffectEvent(async (key: BodyKey, signal: AbortSignal): Promise<ArrayBuffer> => {
    const kept = await copyStore.loadBody(key);
    if (kept) return kept;
    const bytes = await fetchBytes(signal);
    void copyStore.saveBody(key, bytes);
    return bytes;
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: each try loads again.
  useEffect(() => {
    const unwanted = new AbortController();
    const { signal } = unwanted;
    load([conversationId, name], signal).then(
      (bytes) => signal.aborted || setState({ name, bytes }),
      (error) => signal.aborted || setState({ name, error }),
    );
    return () => unwanted.abort();
  }, [conversationId, name, tries]);
  return { ...state, retry };
}
