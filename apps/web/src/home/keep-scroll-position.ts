let leftAt = 0;
let hasGoneBack = false;
window.addEventListener("popstate", () => {
  hasGoneBack = location.pathname === "/";
});

/** A ref for a scroller's content. Back returns to where the person was, and a link opens at the top. */
export function keepScrollPosition(content: HTMLElement | null): () => void {
  const scroller = content?.parentElement as HTMLElement;
  if (hasGoneBack) scroller.scrollTop = leftAt;
  return () => {
    leftAt = scroller.scrollTop;
    hasGoneBack = false;
  };
}
