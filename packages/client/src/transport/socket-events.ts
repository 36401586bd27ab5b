import type { Socket } from "../platform.ts";

export const CLOSE_ABNORMAL = 1006;

/** The events of something that stands in for a websocket. */
export class SocketEvents {
  readonly #target = new EventTarget();

  readonly addEventListener: Socket["addEventListener"] = (type: string, listener: (event: never) => void) =>
    this.#target.addEventListener(type, listener as EventListener);

  emit(type: "open" | "message" | "close", fields: { data?: unknown; code?: number } = {}): void {
    this.#target.dispatchEvent(Object.assign(new Event(type), fields));
  }
}
