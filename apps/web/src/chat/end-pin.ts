import type { RefObject } from "react";

/** A reader who comes down to within this distance of the end follows what is added. */
export const FOLLOW_PX = 48;
/** Positions are rounded to whole pixels. */
const ROUNDING_PX = 1;

export function distanceFromEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number {
  return scrollHeight - scrollTop - clientHeight;
}

/**
 * Whether the reader means to follow the end. The view's position cannot say so: new rows are measured over several
 * frames, which moves the end, and a tab that is hidden or frozen gets no frames.
 */
export class EndPin {
  readonly #scroller: RefObject<HTMLElement | null>;
  /** `pinned` from when the view is sent to the end, and `leaving` while the reader's last move was upwards. */
  #state: "pinned" | "leaving" | "free" = "free";
  #top = 0;

  constructor(scroller: RefObject<HTMLElement | null>) {
    this.#scroller = scroller;
  }

  set(): void {
    this.#look();
    this.#state = "pinned";
  }

  release(): void {
    this.#look();
    this.#state = "free";
  }

  get holds(): boolean {
    this.#look();
    return this.#state === "pinned";
  }

  /** How near the end the view must be to follow it. Even a small scroll up is not to be undone. */
  get reachPx(): number {
    this.#look();
    return this.#state === "leaving" ? ROUNDING_PX : FOLLOW_PX;
  }

  /** For the page's own scrolling, which is not the reader's. */
  keepThrough(scroll: () => void): void {
    this.#look();
    scroll();
    this.#top = this.#scroller.current?.scrollTop ?? 0;
  }

  #look(): void {
    const element = this.#scroller.current;
    if (!element || Math.abs(element.scrollTop - this.#top) <= ROUNDING_PX) return;
    // Rows that shrink pull the view up too, but leave it at the end.
    if (element.scrollTop < this.#top && distanceFromEnd(element) > ROUNDING_PX) this.#state = "leaving";
    else if (this.#state === "leaving") this.#state = "free";
    this.#top = element.scrollTop;
  }
}
