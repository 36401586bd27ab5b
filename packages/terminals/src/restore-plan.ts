import { basename } from "node:path";
import type { PaneRow } from "@rejoin/store";
import { quote } from "shell-quote";

/** What does harm if it is run twice, or brings back a session of its own. */
export const DEFAULT_DENYLIST = "cp dd doas git mv rejoin rm rsync screen su sudo tmux zellij".split(" ");
/** A script's process is named after what runs it. */
const INTERPRETER = /^-?(node|bun|python[\d.]*|ruby|perl|(ba|da|z)?sh)$/;

export interface RestoreSettings {
  restorePanes: boolean;
  denylist: string[];
}

/** What a pane runs as it starts. With no command, that is a plain shell. */
export interface Launch {
  command: string | null;
  /** The conversation's workspace, by default. */
  cwd?: string;
}

export const PLAIN_SHELL: Launch = { command: null };

/** What a pane is to run when the server starts. */
export function planRestore(
  {
    pin,
    capture,
    initialCommand,
    hidden,
    closed,
  }: Pick<PaneRow, "pin" | "capture" | "initialCommand" | "hidden" | "closed">,
  { restorePanes, denylist }: RestoreSettings,
): Launch {
  if (!restorePanes || hidden || closed) return PLAIN_SHELL;
  if (pin !== null) return { command: pin || null };
  if (!capture) return { command: initialCommand };

  const { argv, cwd } = capture;
  const [program = "", ...rest] = argv.map((word) => basename(word));
  const names = INTERPRETER.test(program) ? [program, rest.find((word) => !word.startsWith("-"))] : [program];
  // Not the initial command either: the pane had moved on from that, or it is the very one that is denied.
  const isRefused = argv.length === 0 || denylist.some((name) => names.includes(name));
  return { command: isRefused ? null : quote(argv), cwd };
}
