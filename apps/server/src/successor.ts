// Node cannot replace its own program. So at a restart the first process stays, holding the terminal and the process id
// that its supervisor knows, and runs each later server as its child.
import { fork } from "node:child_process";
import { once } from "node:events";
import { onQuitSignal } from "@rejoin/link/node";

/** EX_TEMPFAIL. */
const EXIT_TO_RESTART = 75;
const PORT_VARIABLE = "REJOIN_RESTARTED_ON_PORT";

/** Set only in a successor. `--port 0` must not pick another. */
export const inheritedPort: number | undefined = Number(process.env[PORT_VARIABLE]) || undefined;

/** Also when the first process passes a signal on. If that process is killed, this one ends as abruptly. */
export function untilToldToQuit(): Promise<void> {
  return new Promise((quit) => {
    onQuitSignal(quit);
    if (!inheritedPort) return;
    process.on("message", (message) => message === "quit" && quit());
    process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  });
}

/** For a server that has closed. `toldToQuit` is what `untilToldToQuit` gave. */
export async function handOver(port: number, toldToQuit: Promise<void>): Promise<never> {
  if (inheritedPort) process.exit(EXIT_TO_RESTART);
  for (;;) {
    const [script = "", ...args] = process.argv.slice(1);
    const child = fork(script, args, { env: { ...process.env, [PORT_VARIABLE]: `${port}` } });
    // Not as a signal: Ctrl-C has reached it too, and a second would cut its quit short.
    void toldToQuit.then(() => child.connected && child.send("quit", () => {}));
    const [code] = await once(child, "exit");
    if (code !== EXIT_TO_RESTART) process.exit(code ?? 1);
  }
}
