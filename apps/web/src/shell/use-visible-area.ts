import { useEffect } from "react";

/**
 * Keeps the variables of `globals.css` that say which part of the page a keyboard has left in sight. Safari on iOS
 * ignores `interactive-widget`: the page keeps its size, and only the visual viewport shrinks and pans.
 */
export function useVisibleArea(): void {
  useEffect(() => {
    const view = window.visualViewport;
    if (!view) return undefined;
    const root = document.documentElement;
    let top = 0;
    const follow = (): void => {
      // Zooming shrinks the visual viewport too, and must change nothing.
      const height = view.height * view.scale;
      const isCovered = root.clientHeight - height > view.scale;
      // The least move that keeps what is in sight inside the app, so that a zoomed page can still be panned.
      top = isCovered ? Math.max(Math.min(top, view.offsetTop), view.offsetTop + view.height - height, 0) : 0;
      const variables = { "--visible-top": top, "--visible-height": height, "--safe-bottom": 0 };
      for (const [name, px] of Object.entries(variables)) root.style.setProperty(name, isCovered ? `${px}px` : null);
    };
    follow();
    const unmounted = new AbortController();
    for (const type of ["resize", "scroll"]) view.addEventListener(type, follow, { signal: unmounted.signal });
    return () => unmounted.abort();
  }, []);
}
