"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { App } from "../shell/app.tsx";

const neverChanges = (): (() => void) => () => {};

/** One exported page serves every path, so nothing can be rendered until the browser says which it is. */
export default function Page(): ReactNode {
  const inBrowser = useSyncExternalStore(
    neverChanges,
    () => true,
    () => false,
  );
  return inBrowser ? <App /> : <title>Rejoin</title>;
}
