import { useMemo, useSyncExternalStore } from "react";

export function useMedia(query: string): boolean {
  const [subscribe, read] = useMemo(() => {
    const media = matchMedia(query);
    const listen = (onChange: () => void): (() => void) => {
      media.addEventListener("change", onChange);
      return () => media.removeEventListener("change", onChange);
    };
    return [listen, () => media.matches] as const;
  }, [query]);
  return useSyncExternalStore(subscribe, read);
}
