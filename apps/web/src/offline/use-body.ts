import { type Patience, unlessSilent } from "@rejoin/client";
import { useOnReconnect, useRejoin } from "@rejoin/react";
import { useEffect, useEffectEvent, useState } from "react";
import { type BodyKey, copyStore } from "./copy-store.ts";

const SILENCE_MS = 30_000;

export interface Body {
  bytes?: ArrayBuffer;
  error?: Error;
  retry(): void;
}

/** Bytes that are too many to come with their row. They are fetched while they have a key, and kept on this device. */
export function useBody(key: BodyKey | null, fetchBytes: (patience: Patience) => Promise<ArrayBuffer>): Body {
  const client = useRejoin();
  const [tries, setTries] = useState(0);
  const attempt = key && [...key, tries].join("\n");
  const [outcome, setOutcome] = useState<Omit<Body, "retry"> & { attempt?: string }>({});
  const { bytes, error } = outcome.attempt === attempt ? outcome : ({} as typeof outcome);
  const retry = (): void => setTries(tries + 1);
  // A request may also be hanging on the link that died.
  useOnReconnect(() => void (key && !bytes && retry()));

  const load = useEffectEvent(async (unwanted: AbortSignal): Promise<ArrayBuffer | undefined> => {
    const kept = key && (await copyStore.loadBody(key));
    if (!key || kept) return kept ?? undefined;
    const fetched = await unlessSilent(client.platform.clock, SILENCE_MS, fetchBytes, unwanted);
    if (!client.conversation(key[0]).snapshot?.conversation.trashedAt) void copyStore.saveBody(key, fetched);
    return fetched;
  });
  useEffect(() => {
    if (!attempt) return undefined;
    const unwanted = new AbortController();
    const { signal } = unwanted;
    load(signal).then(
      (bytes) => signal.aborted || setOutcome({ attempt, bytes }),
      (error) => signal.aborted || setOutcome({ attempt, error }),
    );
    return () => unwanted.abort();
  }, [attempt]);
  return { bytes, error, retry };
}
