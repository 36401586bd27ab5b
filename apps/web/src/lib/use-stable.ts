import { useLayoutEffect, useRef, useState } from "react";

/** A handler that keeps its identity, for a memoized child. It calls the latest that was given. */
export function useStable<Result>(handler: () => Result): () => Result {
  const latest = useRef(handler);
  useLayoutEffect(() => {
    latest.current = handler;
  });
  return useState(() => () => latest.current())[0];
}
