// Which of a job's variables a pane would not have after a restart.
import { spawn } from "node:child_process";
import { parseEnvironment } from "./foreground.ts";
import { shellProgram } from "./shell.ts";

/** Rejoin's own, and those that describe another terminal. */
const NOT_INHERITED = /^(REJOIN_|TMUX|STY$|TERM_PROGRAM|TERMCAP$|COLUMNS$|LINES$|WINDOWID$|KITTY_|ITERM_|WEZTERM_)/;
/** They say where a program was started from, and not what it is to do. */
const OF_THE_SESSION =
  /^(_|(OLD)?PWD|SHLVL|(COLOR)?TERM|(WAYLAND_)?DISPLAY|XAUTHORITY|GPG_TTY|LANG|LS_COLORS|MAIL|MOTD_SHOWN)$|^(TERM|SSH|XDG|DBUS|LC|VTE|GNOME|KONSOLE|VSCODE|WT)_/;
const PROFILE_PATIENCE_MS = 5000;
const FENCE = "\0\0";

export function inheritable(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !NOT_INHERITED.test(name)));
}

/**
 * The names that `job` has set, changed or unset, against what `fresh` shells give a command. `started` is what the
 * job's own shell began with. A variable that each fresh shell sets differently, such as a session's id, does not count.
 */
export function changedVariables(
  job: NodeJS.ProcessEnv,
  started: NodeJS.ProcessEnv,
  fresh: NodeJS.ProcessEnv[],
): string[] {
  return Object.keys(inheritable({ ...started, ...job })).filter((name) => {
    const [usual, ...others] = fresh.map((env) => env[name]);
    if (OF_THE_SESSION.test(name) || others.some((value) => value !== usual)) return false;
    if (name !== "PATH") return job[name] !== usual;
    // Hardly two terminals have the same PATH, so only a folder that was added in the pane counts.
    const known = `${usual}:${started.PATH}`.split(":");
    return job.PATH?.split(":").some((folder) => !known.includes(folder));
  });
}

/** What a login shell gives its commands once it has read its profile. If it will not say, that is taken to be `env`. */
export function loginEnvironment(env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  return new Promise((resolve) => {
    const shell = spawn(shellProgram(env), ["-l", "-i", "-c", "printf '\\0\\0'; env -0; printf '\\0'"], {
      env: { ...env, TERM: "xterm-256color", COLORTERM: "truecolor" },
      cwd: "/",
      stdio: ["ignore", "pipe", "ignore"],
      // Or an interactive shell would take the host's own terminal.
      detached: true,
    });
    // Not at the end of its output, which something that the profile starts can hold open.
    const finish = (found: NodeJS.ProcessEnv): void => {
      clearTimeout(timer);
      shell.kill("SIGKILL");
      shell.stdout.destroy();
      resolve(found);
    };
    const timer = setTimeout(finish, PROFILE_PATIENCE_MS, env);
    let printed = "";
    shell.stdout.setEncoding("utf8").on("data", (text) => {
      printed += text;
      const [, entries = "", after] = printed.split(FENCE);
      if (after !== undefined) finish(parseEnvironment(entries));
    });
    shell.on("error", () => finish(env)).on("close", () => finish(env));
  });
}
