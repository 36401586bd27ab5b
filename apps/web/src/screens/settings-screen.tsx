import type { ReactNode } from "react";
import { extras } from "../shell/preloading.ts";
import { Header } from "../shell/shell.tsx";
import { Deferred } from "../ui/deferred.tsx";

export function SettingsScreen(): ReactNode {
  return (
    <>
      <Header title="Settings" />
      <div className="flex-1 overflow-y-auto pb-(--safe-bottom)">
        <Deferred name="Settings" code={extras}>
          {({ Sections }) => <Sections />}
        </Deferred>
      </div>
    </>
  );
}
