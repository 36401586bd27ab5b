/** How far a subscription may run ahead of its ACKs. */
export const WINDOW_BYTES = 4 * 1024 * 1024;

/** What a subscription has sent and not yet had acknowledged. It keeps sizes, never frames. */
export class SendWindow {
  #cursor: number;
  #sent: number;
  #bytes = 0;
  readonly #frames: { to: number; bytes: number }[] = [];

  constructor(cursor: number) {
    this.#cursor = cursor;
    this.#sent = cursor;
  }

  /** The last position acknowledged. */
  get cursor(): number {
    return this.#cursor;
  }

  get sent(): number {
    return this.#sent;
  }

  get full(): boolean {
    return this.#bytes >= WINDOW_BYTES;
  }

  recordSent(to: number, bytes: number): void {
    this.#sent = to;
    this.#bytes += bytes;
    this.#frames.push({ to, bytes });
  }

  acknowledge(seq: number): void {
    this.#cursor = seq;
    const firstKept = this.#frames.findIndex(({ to }) => to > seq);
    for (const { bytes } of this.#frames.splice(0, firstKept < 0 ? this.#frames.length : firstKept))
      this.#bytes -= bytes;
  }
}
