import { basename } from "node:path";
import type { Capture, RestoreSettings, StoredPane } from "@rejoin/link";
import { quote } from "shell-quote";

/** A script's process is named after what runs it. */
const INTERPRETER = /^-?(node|bun|python[\d.]*|ruby|perl|(ba|da|z)?sh)$/;
/** These run another program, which can be any of their arguments. */
const WRAPPER = /^(bunx|find|flock|npx|script|ssh|strace|time|timeout|uvx?|watch|xargs)$/;
const BEGINS_WITH_VARIABLE = /^\s*\w+=/;

/** What a pane runs as it starts. With no command, that is a plain shell. */
export interface Launch {
  command: string | null;
  /** The conversation's workspace, by default. */
  cwd?: string;
  /** Why the command is only typed, and left for a person to run. */
  heldBecause?: string;
  /** It is what the pane was opened with, or carries that on. */
  isInitial?: boolean;
}

export const PLAIN_SHELL: Launch = { command: null };

/** What a pane is to run when its host starts. */
export function planLaunch(
  { pin, capture, initialCommand, initialState, hidden, closed }: StoredPane,
  { restorePanes, denylist }: RestoreSettings,
): Launch {
  if (!restorePanes || hidden || closed) return PLAIN_SHELL;
  if (pin !== null) return { command: pin || null };
  const isDenied = (names: string[]): boolean => names.some((name) => denylist.includes(name));
  const initial = initialState && initialCommand && !isDenied(namesIn(initialCommand)) ? initialCommand : null;
  if (!capture) {
    if (!initial) return PLAIN_SHELL;
    const isExact = initialState === "running" && !BEGINS_WITH_VARIABLE.test(initial);
    if (isExact) return { command: initial, isInitial: true };
    return { command: initial, heldBecause: "it may have ended, or need variables of its own" };
  }

  const { argv, cwd, variables = [] } = capture;
  // Not the initial command either: the pane had moved on from that, or it is the very one that is denied.
  if (argv.length === 0 || isDenied(programsOf(argv))) return { command: null, cwd };
  const heldBecause = differenceOf(capture);
  if (!heldBecause) return { command: quote(argv), cwd, ...(initial && { isInitial: true }) };
  if (initial) return { command: initial, heldBecause };
  const assignments = variables.flatMap(({ name, value }) =>
    value !== undefined && /^\w+$/.test(name) ? `${name}=${quote([value])}` : [],
  );
  return { command: [...assignments, quote(argv)].join(" "), cwd, heldBecause };
}

function differenceOf({ variables = [], isRedirected }: Capture): string {
  const names = variables.map(({ name }) => name).join(", ");
  return [names && `it had its own ${names}`, isRedirected && "its input or output was redirected"]
    .filter(Boolean)
    .join(", and ");
}

function programsOf(argv: string[]): string[] {
  const [program = "", ...rest] = argv.map((word) => basename(word));
  const isInterpreter = INTERPRETER.test(program);
  const runsCode = isInterpreter && rest.some((word) => /^-[a-z]*c$/.test(word));
  if (runsCode || WRAPPER.test(program)) return namesIn(argv.join(" "));
  return isInterpreter ? [program, rest.find((word) => !word.startsWith("-")) ?? program] : [program];
}

/** Shell code can run any word in it, so each is taken for a program's name. */
function namesIn(code: string): string[] {
  return code.split(/[\s;&|()<>`'"\\]+/).map((word) => basename(word));
}
