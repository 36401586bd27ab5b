import { useConnectionStatus } from "@rejoin/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import type { Body } from "./use-body.ts";

/** Says why a body is not shown yet. */
export function BodyStatus({ error, retry }: Body): ReactNode {
  const isOffline = useConnectionStatus() === "offline";
  return (
    <p role="status" className="flex min-h-8 flex-wrap items-center gap-x-3 gap-y-2 text-muted text-sm">
      {isOffline ? "This is not on this device. It will load once Rejoin is back." : (error?.message ?? "Loading…")}
      {error && !isOffline && <Button onClick={retry}>Try again</Button>}
    </p>
  );
}
