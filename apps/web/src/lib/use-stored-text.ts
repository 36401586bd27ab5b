import { Listeners } from "@rejoin/protocol";
import { useSyncExternalStore } from "react";

const changed = new Listeners();
/** Text that was over the quota. It stays on the page, and can still be sent. */
const unstored = new Map<string, string>();

export function readText(key: string): string {
  return unstored.get(key) ?? localStorage.getItem(key) ?? "";
}

export function storeText(key: string, text: string): void {
  unstored.delete(key);
  try {
    if (text) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    unstored.set(key, text);
  }
  changed.emit();
}

export function onStoredText(onChange: () => void): () => void {
  const stop = changed.add(onChange);
  window.addEventListener("storage", onChange);
  return () => {
    stop();
    window.removeEventListener("storage", onChange);
  };
}

/** Text that survives a reload, and is the same in every tab. */
export function useStoredText(key: string): [string, (text: string) => void] {
  return [useSyncExternalStore(onStoredText, () => readText(key)), (text) => storeText(key, text)];
}
