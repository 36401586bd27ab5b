import { locate } from "./locate.ts";

const NAME = "sought";

/** Marks a hit in an element, and scrolls to it. Gives a function that takes the mark off. */
export function highlight(element: Element, hit: string): () => void {
  let isShown = false;
  const mark = (): void => {
    const range = findRange(element, hit) ?? findLink(element, hit);
    if (!range) return;
    CSS.highlights?.set(NAME, new Highlight(range));
    if (!isShown) scrollTo(range);
    isShown = true;
  };
  mark();
  // A diff is drawn, and code is coloured, only once their scripts have loaded.
  const observer = new MutationObserver(mark);
  observer.observe(element, { subtree: true, childList: true, characterData: true });
  return () => {
    observer.disconnect();
    CSS.highlights?.delete(NAME);
  };
}

/** It may span several nodes, as when only a part of it is bold. */
function findRange(element: Element, hit: string): Range | null {
  const place = locate(hit, element.textContent);
  if (!place) return null;
  const [start, end] = place;
  const range = new Range();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let passed = 0; passed < end && walker.nextNode(); ) {
    const node = walker.currentNode as Text;
    if (passed <= start) range.setStart(node, Math.min(start - passed, node.length));
    range.setEnd(node, Math.min(end - passed, node.length));
    passed += node.length;
  }
  return range;
}

/** A link's address is searched, and is not shown. */
function findLink(element: Element, hit: string): Range | null {
  const link = [...element.querySelectorAll(".markdown a")].find((one) => locate(hit, one.getAttribute("href") ?? ""));
  return link ? findRange(link, link.textContent) : null;
}

/** A range cannot scroll itself into view, and code and a tool's output have scrollers of their own. */
function scrollTo(range: Range): void {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    if (!/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const [{ top, bottom, left, right }, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (top < frame.top || bottom > frame.bottom) box.scrollBy({ top: top - frame.top - frame.height / 3 });
    if (left < frame.left || right > frame.right) box.scrollBy({ left: left - frame.left - frame.width / 3 });
  }
}
