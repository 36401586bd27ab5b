import type { PaneLink, RejoinClient } from "@rejoin/client";
import { Listeners, SCROLLBACK_LINES, type Theme } from "@rejoin/protocol";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { leaveTerminal } from "./focus.ts";

const ARROWS = { Up: "A", Down: "B", Right: "C", Left: "D" };
export type Arrow = keyof typeof ARROWS;

const FULL_RESET = "\x1bc";
/** Programs choose their colours for a dark background. */
const MIN_CONTRAST = 4.5;

/** An emulator in the page, joined to a pane. It has the pane's size, which is that of whoever typed last. */
export class PaneTerminal {
  readonly changed = new Listeners();
  /** Why the server has sent it away. */
  error: string | null = null;
  /** The next letter is to be a control character. */
  hasCtrl = false;
  readonly #terminal: Terminal;
  readonly #link: PaneLink;
  readonly #observer: ResizeObserver;
  #isDisposed = false;

  constructor(client: RejoinClient, paneId: string, container: HTMLElement) {
    const terminal = new Terminal({
      scrollback: SCROLLBACK_LINES,
      fontFamily: getComputedStyle(container).getPropertyValue("--font-mono") || "monospace",
      fontSize: 13,
      minimumContrastRatio: MIN_CONTRAST,
      allowProposedApi: true,
      logLevel: "off",
    });
    const fitter = new FitAddon();
    this.#terminal = terminal;
    terminal.loadAddon(fitter);
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = "11";
    terminal.open(container);
    terminal.onData((keys) => this.type(keys));
    // No program is the poorer for this key, since a terminal would send it as a plain Escape.
    terminal.textarea?.setAttribute("aria-description", "Shift+Escape leaves the terminal.");
    terminal.attachCustomKeyEventHandler((event) => {
      if (event.type !== "keydown" || event.key !== "Escape" || !event.shiftKey) return true;
      event.preventDefault();
      leaveTerminal();
      return false;
    });
    scrollByTouch(terminal, container);

    // Through the emulator's own queue, so that output which came before is drawn at the size that it was made for.
    const resize = ({ cols, rows }: { cols: number; rows: number }, first = ""): void =>
      terminal.write(first, () => this.#isDisposed || terminal.resize(cols, rows));
    this.#link = client.linkPane(paneId, {
      redraw(size, data, onDrawn) {
        resize(size, FULL_RESET);
        terminal.write(data, onDrawn);
      },
      write: (data, onDrawn) => terminal.write(data, onDrawn),
      resize,
      end: (error) => this.#setError(error),
    });
    this.#link.connection.changed.add(() => this.changed.emit());
    this.#observer = new ResizeObserver(() => {
      const room = fitter.proposeDimensions();
      if (room) this.#link.resize(room);
    });
    this.#observer.observe(container);
    this.#link.start();
  }

  get isOffline(): boolean {
    return this.#link.connection.status === "offline";
  }

  setTheme({ colors }: Theme): void {
    const { ink, accent, line } = colors;
    const background = getComputedStyle(this.#terminal.element?.closest(".bg-panel") ?? document.body).backgroundColor;
    this.#terminal.options.theme = { background, foreground: ink, cursor: accent, selectionBackground: line };
  }

  type(keys: string): void {
    const isControl = this.hasCtrl && /^[@-_a-z ]$/.test(keys);
    if (isControl) this.toggleCtrl();
    this.#link.type(isControl ? String.fromCharCode(keys.charCodeAt(0) & 0x1f) : keys);
  }

  pressArrow(arrow: Arrow): void {
    this.type(`\x1b${this.#terminal.modes.applicationCursorKeysMode ? "O" : "["}${ARROWS[arrow]}`);
  }

  toggleCtrl(): void {
    this.hasCtrl = !this.hasCtrl;
    if (this.hasCtrl) this.#terminal.focus();
    this.changed.emit();
  }

  focus(): void {
    this.#terminal.focus();
  }

  /** Its socket backs off by itself, and would otherwise stay down for seconds after the page's is up. */
  wake(): void {
    this.#link.connection.wake();
  }

  retry(): void {
    this.#setError(null);
    this.#link.start();
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#link.stop();
    this.#observer.disconnect();
    this.#terminal.dispose();
  }

  #setError(error: string | null): void {
    this.error = error;
    this.changed.emit();
  }
}

/** The emulator scrolls only by wheel. */
function scrollByTouch(terminal: Terminal, container: HTMLElement): void {
  let lastY = 0;
  terminal.element?.addEventListener("touchstart", ({ touches }) => {
    lastY = touches[0]?.clientY ?? 0;
  });
  terminal.element?.addEventListener("touchmove", ({ touches }) => {
    const lineHeight = container.scrollHeight / terminal.rows;
    const lines = Math.trunc((lastY - (touches[0]?.clientY ?? lastY)) / lineHeight);
    lastY -= lines * lineHeight;
    terminal.scrollLines(lines);
  });
}
