import { SCROLLBACK_LINES, type TerminalSize } from "@rejoin/protocol";
// CommonJS bundles, whose exports Node cannot list.
import serialize from "@xterm/addon-serialize";
import unicode11 from "@xterm/addon-unicode11";
import headless, { type Terminal } from "@xterm/headless";

const SHOW_CURSOR = 25;
const SGR_MOUSE = 1006;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it is an escape sequence.
const UNFINISHED_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]*\x1b?|[ -/]*)$/;
const MAX_UNFINISHED_LENGTH = 4096;

/** What a pane shows, kept by a terminal emulator of the host's own. */
export class Screen {
  readonly #terminal: Terminal;
  readonly #serializer = new serialize.SerializeAddon();
  /** The serializer leaves these out, and a full-screen program depends on them. */
  readonly #modes = new Map<number, boolean>();
  #scrollRegion = "";
  /** Output can stop in mid-sequence, and a new viewer would print the rest as text. */
  #unfinished = "";

  /** `onReply` is given the answers to the program's questions, such as where the cursor is. */
  constructor(size: TerminalSize, onReply: (data: string) => void) {
    const terminal = new headless.Terminal({
      ...size,
      scrollback: SCROLLBACK_LINES,
      allowProposedApi: true,
      logLevel: "off",
    });
    this.#terminal = terminal;
    terminal.loadAddon(this.#serializer);
    terminal.loadAddon(new unicode11.Unicode11Addon());
    terminal.unicode.activeVersion = "11";
    terminal.onData(onReply);

    // Each returns false, so that the emulator goes on to act on the sequence.
    for (const final of ["h", "l"]) {
      terminal.parser.registerCsiHandler({ prefix: "?", final }, (modes) => {
        for (const mode of [SHOW_CURSOR, SGR_MOUSE]) if (modes.includes(mode)) this.#modes.set(mode, final === "h");
        return false;
      });
    }
    terminal.parser.registerCsiHandler({ final: "r" }, ([top = 0, bottom = 0]) => {
      this.#scrollRegion = top || bottom ? `${top};${bottom}` : "";
      return false;
    });
    const forget = (): false => {
      this.#modes.clear();
      this.#scrollRegion = "";
      return false;
    };
    terminal.parser.registerEscHandler({ final: "c" }, forget);
    terminal.parser.registerCsiHandler({ intermediates: "!", final: "p" }, forget);
    terminal.buffer.onBufferChange(() => {
      this.#scrollRegion = "";
    });
  }

  get size(): TerminalSize {
    return { cols: this.#terminal.cols, rows: this.#terminal.rows };
  }

  /** `onDrawn` is called before anything later is drawn. */
  write(data: string, onDrawn: () => void): void {
    this.#terminal.write(data, () => {
      this.#unfinished = UNFINISHED_SEQUENCE.exec(this.#unfinished + data)?.[0].slice(0, MAX_UNFINISHED_LENGTH) ?? "";
      onDrawn();
    });
  }

  resize({ cols, rows }: TerminalSize): void {
    this.#terminal.resize(cols, rows);
    this.#scrollRegion = "";
  }

  /** Output that makes a fresh terminal of the same size look and behave as this one does. */
  snapshot(): string {
    const { cursorX, cursorY } = this.#terminal.buffer.active;
    const modes = [...this.#modes].map(([mode, isSet]) => `\x1b[?${mode}${isSet ? "h" : "l"}`).join("");
    // Setting a region sends the cursor home.
    const region = this.#scrollRegion && `\x1b[${this.#scrollRegion}r\x1b[${cursorY + 1};${cursorX + 1}H`;
    return this.#serializer.serialize() + modes + region + this.#unfinished;
  }

  dispose(): void {
    this.#terminal.dispose();
  }
}
