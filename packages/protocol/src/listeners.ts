import type { Cancel } from "./clock.ts";

/** The subscribers to one kind of event. */
export class Listeners<Event = void> {
  readonly #listeners = new Set<(event: Event) => void>();

  readonly add = (listener: (event: Event) => void): Cancel => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  next(): Promise<Event> {
    return new Promise((resolve) => {
      const stop = this.add((event) => {
        stop();
        resolve(event);
      });
    });
  }

  /** One that is added during an emit first hears the next event; one that is removed hears nothing more. */
  emit(event: Event): void {
    for (const listener of [...this.#listeners]) {
      if (this.#listeners.has(listener)) listener(event);
    }
  }
}
