import { once } from "node:events";
import type { PaneFrame } from "@rejoin/protocol";
import headless from "@xterm/headless";
import { WebSocket } from "ws";

/** A terminal emulator whose text a test can wait for. */
export class TestScreen {
  readonly terminal = new headless.Terminal({
    cols: 100,
    rows: 30,
    scrollback: 100_000,
    allowProposedApi: true,
    logLevel: "off",
  });

  /** The scrollback and the screen, with wrapped lines joined. */
  get text(): string {
    const { active } = this.terminal.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    return lines
      .map((line) => `${line?.isWrapped ? "" : "\n"}${line?.translateToString(true)}`)
      .join("")
      .trim();
  }

  async shows(pattern: RegExp): Promise<RegExpExecArray> {
    for (;;) {
      const match = pattern.exec(this.text);
      if (match) return match;
      await new Promise<void>((resolve) => {
        const listening = this.terminal.onWriteParsed(() => resolve(listening.dispose()));
      });
    }
  }
}

/** A viewer of a pane that speaks its protocol frame by frame. */
export class TestViewer extends TestScreen {
  readonly frames: PaneFrame[] = [];
  /** Resolves with the close code. */
  readonly closed: Promise<number>;
  readonly #ws: WebSocket;
  #unacked = 0;
  #isStalled = false;
  #commands = 0;

  static async open(server: { url: string; token: string }, paneId: string): Promise<TestViewer> {
    const headers = { authorization: `Bearer ${server.token}` };
    const viewer = new TestViewer(new WebSocket(`${server.url.replace("http", "ws")}/ws/panes/${paneId}`, { headers }));
    await once(viewer.#ws, "open");
    return viewer;
  }

  private constructor(ws: WebSocket) {
    super();
    this.#ws = ws.on("message", (data) => this.#receive(JSON.parse(String(data)))).on("error", () => {});
    this.closed = new Promise((resolve) => ws.on("close", resolve));
  }

  send(frame: object): void {
    this.#ws.send(JSON.stringify(frame));
  }

  type(data: string): void {
    this.send({ type: "input", data });
  }

  /** Also a barrier: whatever the shell was given before has run. */
  async run(command: string): Promise<void> {
    const mark = `${process.hrtime.bigint()}-${++this.#commands}`;
    this.type(`${command}; echo done''-${mark}\r`);
    await this.shows(new RegExp(`done-${mark}`));
  }

  /** Acknowledges nothing until what it returns is called. */
  stall(): () => void {
    this.#isStalled = true;
    return () => {
      this.#isStalled = false;
      this.#acknowledge(0);
    };
  }

  close(): void {
    this.#ws.terminate();
  }

  #receive(frame: PaneFrame): void {
    this.frames.push(frame);
    const { terminal } = this;
    if ("cols" in frame)
      terminal.write(frame.type === "screen" ? "\x1bc" : "", () => terminal.resize(frame.cols, frame.rows));
    if ("data" in frame) terminal.write(frame.data, () => this.#acknowledge(frame.data.length));
  }

  #acknowledge(length: number): void {
    this.#unacked += length;
    if (this.#isStalled) return;
    this.send({ type: "ack", length: this.#unacked });
    this.#unacked = 0;
  }
}
