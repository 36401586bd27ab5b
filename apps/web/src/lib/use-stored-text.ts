import { useState } from "react";

/** Text that survives a reload on this device. The key is read once, so remount the component to change it. */
export function useStoredText(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => localStorage.getItem(key) ?? "");
  const store = (next: string): void => {
    setText(next);
    // Removed first: if the new text is over the quota, the old must not come back in its place.
    localStorage.removeItem(key);
    try {
      if (next) localStorage.setItem(key, next);
    } catch {
      // It is still on the page, and can still be sent.
    }
  };
  return [text, store];
}
