import { Listeners } from "@rejoin/protocol";
import { type ReactNode, useEffect, useState } from "react";
import { extras } from "../shell/preloading.ts";
import { Deferred } from "../ui/deferred.tsx";

export const searchRequests = new Listeners();

/** Shows the palette when it is asked for, by its keys or by a button. */
export function SearchLauncher(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => searchRequests.add(() => setOpen(true)), []);
  useEffect(() => {
    const toggle = (event: KeyboardEvent): void => {
      if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.key.toLowerCase() !== "k") return;
      event.preventDefault();
      setOpen((wasOpen) => !wasOpen);
    };
    window.addEventListener("keydown", toggle);
    return () => window.removeEventListener("keydown", toggle);
  }, []);
  const close = (): void => setOpen(false);
  return (
    isOpen && (
      <Deferred name="Search" code={extras} onClose={close}>
        {({ SearchPalette }) => <SearchPalette onClose={close} />}
      </Deferred>
    )
  );
}
