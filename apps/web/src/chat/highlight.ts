const NAME = "sought";

/** Marks the first place where an element has some text, and scrolls to it. Gives a function that takes the mark off. */
export function highlight(element: Element, text: string): () => void {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode as Text;
    const at = node.data.indexOf(text);
    if (at < 0) continue;
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + text.length);
    CSS.highlights?.set(NAME, new Highlight(range));
    // A range cannot scroll itself into view, and a tool's output has a scroller of its own.
    for (let box = node.parentElement; box; box = box.parentElement) {
      const [{ top, bottom }, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
      if (top < frame.top || bottom > frame.bottom) box.scrollBy({ top: top - frame.top - frame.height / 3 });
    }
    break;
  }
  return () => CSS.highlights?.delete(NAME);
}
