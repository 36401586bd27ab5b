import { useEffect, useState } from "react";

/** False until the component has been mounted for that long. */
export function useHasWaited(ms: number): boolean {
  const [hasWaited, setWaited] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setWaited(true), ms);
    return () => clearTimeout(timer);
  }, [ms]);
  return hasWaited;
}
