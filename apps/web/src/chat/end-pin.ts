import type { RefObject } from "react";

export function distanceFromEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number {
  return scrollHeight - scrollTop - clientHeight;
}

/**
 * Remembers that the view was sent to the end, until the reader scrolls up. The view's position cannot say so: new rows
 * are measured over several frames, which moves the end, and a tab that is hidden or frozen gets no frames.
 */
export class EndPin {
  readonly #scroller: RefObject<HTMLElement | null>;
  /** Where the view was last seen. Null once the pin is released. */
  #top: number | null = null;

  constructor(scroller: RefObject<HTMLElement | null>) {
    this.#scroller = scroller;
  }

  set(): void {
    this.#top = this.#scroller.current?.scrollTop ?? null;
  }

  release(): void {
    this.#top = null;
  }

  holds(): boolean {
    const element = this.#scroller.current;
    if (!element || this.#top === null) return false;
    // Rows that shrink pull the view up too, but leave it at the end.
    const hasScrolledUp = element.scrollTop < this.#top - 1 && distanceFromEnd(element) > 1;
    this.#top = hasScrolledUp ? null : element.scrollTop;
    return !hasScrolledUp;
  }

  /** For the page's own scrolling, which is not the reader's. */
  keepThrough(scroll: () => void): void {
    const held = this.holds();
    scroll();
    if (held) this.set();
  }
}
