import { useConnectionStatus } from "@rejoin/react";
import type { ReactNode } from "react";
import { StatusDot } from "../chat/status.tsx";
import { extras } from "../shell/preloading.ts";
import { Header } from "../shell/shell.tsx";
import { Deferred } from "../ui/deferred.tsx";

export function SettingsScreen(): ReactNode {
  const offline = useConnectionStatus() === "offline";
  return (
    <>
      <Header title="Settings">{offline && <StatusDot phase="offline" />}</Header>
      <div className="flex-1 overflow-y-auto pb-(--safe-bottom)">
        <Deferred name="Settings" code={extras}>
          {({ Sections }) => <Sections />}
        </Deferred>
      </div>
    </>
  );
}
