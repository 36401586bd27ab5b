import { type Cancel, type Clock, type LinkReply, type LinkRequest, Listeners, takeBatch } from "@rejoin/protocol";
import type { Peer } from "../peer.ts";

/** A reader polls again at once, so this is one that has gone. */
const LAPSE_MS = 60_000;
/** Changes stop long before this. It is for a reader that keeps asking and never takes the answers. */
const MAX_QUEUED_LENGTH = 32 * 1024 * 1024;

export const CLOSED: LinkReply = { frames: [], isClosed: true };

export interface LinkSession {
  /** For a write, it gives a promise of the answer. */
  receive(text: string): unknown;
  end(): void;
}

/** The far end of a session whose frames come and go by plain requests. */
export class HttpLink implements Peer {
  bufferedBytes = 0;
  readonly #clock: Clock;
  readonly #session: LinkSession;
  readonly #onEnded: () => void;
  readonly #changed = new Listeners();
  readonly #queued: string[] = [];
  readonly #counts = { send: 0, poll: 0 };
  #isPaused = false;
  /** It is `closing` until its reader has taken the last frames. */
  #state: "open" | "closing" | "ended" = "open";
  #cancelLapse: Cancel;

  constructor(accept: (peer: Peer) => LinkSession, clock: Clock, onEnded: () => void) {
    this.#clock = clock;
    this.#onEnded = onEnded;
    this.#cancelLapse = clock.after(LAPSE_MS, () => this.end());
    this.#session = accept(this);
  }

  async answer({ action, n, frames }: LinkRequest): Promise<LinkReply> {
    if (action === "close" || n !== this.#counts[action]) this.end();
    else if (action === "poll") return this.#poll();
    else return this.#take(frames);
    return CLOSED;
  }

  send(text: string): void {
    if (this.#state !== "open") return;
    this.#queued.push(text);
    this.bufferedBytes += text.length;
    if (this.bufferedBytes > MAX_QUEUED_LENGTH) this.end();
    this.#changed.emit();
  }

  close(): void {
    if (this.#state === "open") this.#state = "closing";
    this.#changed.emit();
  }

  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    this.#changed.emit();
  }

  end(): void {
    if (this.#state === "ended") return;
    this.#state = "ended";
    this.#cancelLapse();
    this.#queued.length = 0;
    this.#session.end();
    this.#onEnded();
    this.#changed.emit();
  }

  /** Each count moves only when its request is answered, so a second that comes meanwhile closes the link. */
  async #take(frames: string[]): Promise<LinkReply> {
    const n = this.#counts.send;
    this.#counts.send = -1;
    const answers: unknown[] = [];
    for (const frame of frames) {
      while (this.#isPaused && this.#state === "open") await this.#changed.next();
      if (this.#state === "open") answers.push(this.#session.receive(frame));
    }
    // So that the request's body counts against its user for as long as the frames are held.
    await Promise.all(answers);
    this.#counts.send = n + 1;
    return { frames: [], isClosed: this.#state === "ended" };
  }

  async #poll(): Promise<LinkReply> {
    const n = this.#counts.poll;
    this.#counts.poll = -1;
    this.#cancelLapse();
    this.#cancelLapse = this.#clock.after(LAPSE_MS, () => this.end());
    // There is a heartbeat every few seconds.
    while (this.#queued.length === 0 && this.#state === "open") await this.#changed.next();
    const frames = takeBatch(this.#queued);
    for (const { length } of frames) this.bufferedBytes -= length;
    if (this.#state === "closing" && this.#queued.length === 0) this.end();
    this.#counts.poll = n + 1;
    return { frames, isClosed: this.#state === "ended" };
  }
}
