import katex from "katex";
import "katex/dist/katex.min.css";

/** A longer formula would stall the page. */
const MAX_LENGTH = 10_000;
/** In ems, so that no rule or space can cover the page. */
const MAX_SIZE = 20;

/** KaTeX makes elements and never markup. Untrusted, it makes no link, image or style that the text asks for. */
export function typeset(tex: string, target: HTMLElement, displayMode: boolean): boolean {
  target.replaceChildren();
  if (tex.length > MAX_LENGTH) return false;
  try {
    katex.render(tex, target, { displayMode, trust: false, strict: "ignore", maxSize: MAX_SIZE });
    return true;
  } catch {
    return false;
  }
}
