import { useConnectionStatus } from "@rejoin/react";
import type { ReactNode } from "react";
import { StatusDot } from "../chat/status.tsx";
import { extras } from "../shell/preloading.ts";
import { Header } from "../shell/shell.tsx";
import { Deferred } from "../ui/deferred.tsx";

/** A screen whose content is one of the extras. */
export function ExtraScreen({ title, part }: { title: string; part: "Sections" | "GoneHistory" }): ReactNode {
  const offline = useConnectionStatus() === "offline";
  return (
    <>
      <Header title={title}>{offline && <StatusDot phase="offline" />}</Header>
      <div className="flex-1 overflow-y-auto pb-(--safe-bottom)">
        <Deferred name={title} code={extras}>
          {({ [part]: Part }) => <Part />}
        </Deferred>
      </div>
    </>
  );
}
