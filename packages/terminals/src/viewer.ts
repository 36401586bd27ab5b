import {
  type Cancel,
  CLOSE_NORMAL,
  type Clock,
  HEARTBEAT_MS,
  type PaneFrame,
  parseJson,
  repeat,
  type TerminalSize,
  ViewerFrame,
  validate,
} from "@rejoin/protocol";
import type { Shell } from "./shell.ts";

/** Small, since on a phone's link the chat waits behind it, and so does the effect of Ctrl-C. */
const WINDOW_LENGTH = 128 * 1024;

/** A terminal's own answers: its attributes, cursor, modes, size and colours. The host's screen has answered already. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are escape sequences.
const REPLY = /\x1b(?:\[[?>][\d;]*(?:[cnRu]|\$y)|\[\d[\d;]*(?:[nRt]|\$y)|[\]P][^\x07\x1b]*(?:\x07|\x1b\\))/g;

export interface Peer {
  send(text: string): void;
  close(code: number, reason: string): void;
}

/**
 * One socket's view of a pane. One that falls behind is sent nothing until it has drawn what it has, and then the
 * screen as it is by then. So it costs no memory, and holds nobody up.
 */
export class Viewer {
  /** The room that it has. */
  size: TerminalSize | undefined;
  readonly #peer: Peer;
  readonly #stops: Cancel[];
  #shell: Shell | undefined;
  #earlyInput = "";
  #unacked = 0;
  #isBehind = false;
  #hasEnded = false;

  constructor(peer: Peer, clock: Clock, onEnd: Cancel) {
    this.#peer = peer;
    this.#stops = [repeat(clock, HEARTBEAT_MS, () => this.#send({ type: "heartbeat" })), onEnd];
  }

  watch(shell: Shell): void {
    if (this.#hasEnded) return;
    this.#shell = shell;
    if (this.size) shell.resize(this.size);
    this.#sendScreen(shell);
    this.#stops.push(
      shell.drawn.add((data) => {
        this.#isBehind ||= this.#unacked >= WINDOW_LENGTH;
        if (!this.#isBehind) this.#send({ type: "output", data });
      }),
      shell.resized.add((size) => this.#isBehind || this.#send({ type: "size", ...size })),
    );
    if (this.#earlyInput) shell.write(this.#earlyInput);
  }

  receive(text: string): void {
    try {
      if (!this.#hasEnded) this.#act(validate(ViewerFrame, parseJson(text), "frame"));
    } catch (error) {
      this.dismiss((error as Error).message);
    }
  }

  /** Tells it not to come back. */
  dismiss(error: string | null): void {
    if (this.#isBehind && this.#shell) this.#sendScreen(this.#shell);
    this.#send({ type: "ended", error });
    this.close(CLOSE_NORMAL, "ended");
  }

  close(code: number, reason: string): void {
    this.#peer.close(code, reason);
    this.end();
  }

  end(): void {
    this.#hasEnded = true;
    for (const stop of this.#stops.splice(0)) stop();
  }

  #act(frame: ViewerFrame): void {
    const shell = this.#shell;
    switch (frame.type) {
      case "ping":
        this.#send({ type: "heartbeat" });
        break;
      case "ack":
        this.#unacked = Math.max(0, this.#unacked - frame.length);
        if (shell && this.#isBehind && this.#unacked === 0) this.#sendScreen(shell);
        break;
      case "resize":
        this.size = { cols: frame.cols, rows: frame.rows };
        shell?.resize(this.size);
        break;
      case "input": {
        const typed = frame.data.replace(REPLY, "");
        if (typed && this.size) shell?.resize(this.size);
        if (shell) shell.write(typed);
        else this.#earlyInput += typed;
      }
    }
  }

  #sendScreen({ screen }: Shell): void {
    this.#isBehind = false;
    this.#send({ type: "screen", ...screen.size, data: screen.snapshot() });
  }

  #send(frame: PaneFrame): void {
    if (this.#hasEnded) return;
    if ("data" in frame) this.#unacked += frame.data.length;
    this.#peer.send(JSON.stringify(frame));
  }
}
