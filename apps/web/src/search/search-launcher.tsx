import { Listeners } from "@rejoin/protocol";
import { type ReactNode, useLayoutEffect, useState } from "react";
import { useShortcut } from "../lib/use-shortcut.ts";
import { extras } from "../shell/load-extras.ts";
import { Deferred } from "../ui/deferred.tsx";

export const searchRequests = new Listeners();

/** Shows the palette when it is asked for, by its keys or by a button. */
export function SearchLauncher(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => searchRequests.add(() => setOpen(true)), []);
  useShortcut({ key: "k" }, () => setOpen((wasOpen) => !wasOpen));
  const close = (): void => setOpen(false);
  return (
    isOpen && (
      <Deferred name="Search" code={extras} onClose={close}>
        {({ SearchPalette }) => <SearchPalette onClose={close} />}
      </Deferred>
    )
  );
}
