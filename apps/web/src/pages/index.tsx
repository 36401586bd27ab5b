import { useRouter } from "next/router";
import { type ReactNode, useEffect, useState } from "react";
import { App } from "../shell/app.tsx";

/** The history's state says what covered the chat before a reload. It is kept here because Next overwrites it as it starts. */
const stateAtLoad: unknown = globalThis.history?.state;

/** One exported page serves every path, so nothing can be rendered until the browser says which it is. */
export default function Page(): ReactNode {
  const router = useRouter();
  const [ownsAddress, setOwnsAddress] = useState(false);
  useEffect(() => {
    // Otherwise Back would have Next ask the server for a page.
    router.beforePopState(() => false);
    // Until it is ready Next may write an address with a query back, over whatever the app had put there.
    if (ownsAddress || !router.isReady) return;
    history.replaceState(stateAtLoad, "");
    setOwnsAddress(true);
  }, [router, ownsAddress]);
  return ownsAddress && <App />;
}
