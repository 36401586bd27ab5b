import { useOutbox } from "@rejoin/react";
import { useEffect, useState } from "react";

/**
 * Asks the browser not to evict this site's storage, once the app is installed or a prompt has been sent.
 * It does not ask sooner, because Firefox puts the question to the person.
 */
export function useLastingStorage(isInstalled: boolean): void {
  const hasPrompts = useOutbox().length > 0;
  const [isNeeded, setNeeded] = useState(false);
  if (!isNeeded && (isInstalled || hasPrompts)) setNeeded(true);
  // Browsers give `navigator.storage` only to HTTPS and to localhost.
  useEffect(() => void (isNeeded && navigator.storage?.persist().catch(() => {})), [isNeeded]);
}
