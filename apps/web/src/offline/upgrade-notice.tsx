import { useRejoin } from "@rejoin/react";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "../ui/button.tsx";
import { PAGE_BUILD, updateWorker } from "./service-worker.ts";

const RELOADED_FOR_KEY = "rejoin.reloaded-for";

/** An upgrade restarts the server, so each new socket is the time to ask whether this page is still its own. */
export function UpgradeNotice(): ReactNode {
  const { connection } = useRejoin();
  const [isOutdated, setOutdated] = useState(false);
  useEffect(() => {
    const check = async (): Promise<void> => {
      const { build } = await (await fetch("/build.json", { cache: "no-store" })).json();
      if (typeof build !== "string") return;
      if (build === PAGE_BUILD) return setOutdated(false);
      await updateWorker();
      setOutdated(true);
      // Once only: in a rolling upgrade, the next server may be an old one again.
      if (navigator.userActivation.hasBeenActive || sessionStorage.getItem(RELOADED_FOR_KEY) === build) return;
      sessionStorage.setItem(RELOADED_FOR_KEY, build);
      location.reload();
    };
    return PAGE_BUILD ? connection.opened.add(() => void check().catch(() => {})) : undefined;
  }, [connection]);

  return (
    isOutdated && (
      <p role="alert" className="flex shrink-0 items-center justify-center gap-3 border-b bg-panel px-3 py-1.5 text-sm">
        Rejoin has been updated.
        <Button tone="primary" onClick={() => location.reload()}>
          Reload
        </Button>
      </p>
    )
  );
}
