import type { PanelScope } from "@rejoin/client";
import { type ReactNode, useSyncExternalStore } from "react";
import { useHasWaited } from "../lib/use-has-waited.ts";
import { Button } from "../ui/button.tsx";

/** So that what passes at once, as a link that drops and returns, moves nothing. */
const SHOW_AFTER_MS = 500;

/** Stands above a panel's frame, where no scrolling takes it out of sight. */
export function PanelNotice({ onRetry, children }: { onRetry?(): void; children: ReactNode }): ReactNode {
  const isShown = useHasWaited(SHOW_AFTER_MS);
  return (
    isShown && (
      <div className="flex items-center gap-2 border-b bg-warn/10 py-1.5 pr-2 pl-4 text-xs">
        <p className="flex-1 wrap-anywhere">{children}</p>
        {onRetry && <Button onClick={onRetry}>Try again</Button>}
      </div>
    )
  );
}

/** The page says this itself, so that it is said for every plugin. */
export function TroubleNotice({ scope }: { scope: PanelScope }): ReactNode {
  const words = useSyncExternalStore(scope.changed.add, () => describe(scope.trouble));
  const onRetry = scope.trouble?.kind === "failing" ? () => scope.retry() : undefined;
  return words && <PanelNotice onRetry={onRetry}>{words}</PanelNotice>;
}

function describe(trouble: PanelScope["trouble"]): string | null {
  if (!trouble) return null;
  if (trouble.kind === "failing") {
    return `Not up to date. ${trouble.error.retryable ? "Rejoin keeps trying." : trouble.error.message}`;
  }
  return trouble.kind === "offline" ? "Offline. This may be out of date." : "Removed. This will not be updated.";
}
