import { realpathSync } from "node:fs";
import { Api, PaneLink, type Platform } from "@rejoin/client";
import { HOST_KEY_PREFIX, runRoute } from "@rejoin/link";
import { printable, readPairing, withoutOwnVariables } from "@rejoin/link/node";
import { MAX_TITLE_LENGTH, systemClock } from "@rejoin/protocol";
import pDefer from "p-defer";
import { quote } from "shell-quote";
import { WebSocket } from "ws";
import { findServerForPanes } from "../server-address.ts";
import type { RemoteOptions } from "./remote.ts";

const DETACH_KEY = "\x1d";
/** Undoes what a full-screen program may have set, and clears nothing. The cursor stays, though leaving its screen moves it. */
const RESET_MODES = "\x1b7\x1b[?1049l\x1b[r\x1b8\x1b[0m\x1b[?25h\x1b[?1;66;1000;1002;1003;1004;1006;2004l\x1b[<99u";
const CLEAR = "\x1b[H\x1b[2J";

/** One word is code for the shell. Several are a program and its arguments. */
export async function run(words: string[], options: RemoteOptions): Promise<void> {
  requireTerminal();
  const address = findServerForPanes(options.dataDir, process.env);
  const command = words.length === 1 ? words.join() : quote(words);
  const title = words.join(" ").slice(0, MAX_TITLE_LENGTH);
  const pairing = readPairing(options.dataDir);
  const hostId = pairing && new URL(pairing.url).origin === new URL(address.url).origin ? pairing.id : undefined;
  const wanted = { title, command, hostId, workspace: realpathSync("."), env: withoutOwnVariables(process.env) };
  const { pane } = await new Api(address).callRoute(runRoute, wanted);
  await attachTo(pane.id, options);
}

export async function attach(paneId: string, options: RemoteOptions): Promise<void> {
  requireTerminal();
  await attachTo(paneId, options);
}

function requireTerminal(): void {
  if (!process.stdin.isTTY || !process.stdout.isTTY) throw new Error("This command needs a terminal.");
}

/** Stays attached through a restart of the server, which has a new token each time. */
async function attachTo(paneId: string, { dataDir }: RemoteOptions): Promise<void> {
  const { stdin, stdout } = process;
  let address = findServerForPanes(dataDir, process.env);
  const platform: Platform = {
    clock: systemClock,
    random: Math.random,
    watchWakes: () => () => {},
    openSocket(url) {
      try {
        address = findServerForPanes(dataDir, process.env);
      } catch {
        // It is down, so this attempt fails, and another follows.
      }
      const headers = { authorization: `Bearer ${address.token}` };
      return new WebSocket(new URL(new URL(url).pathname, address.url), { headers });
    },
  };

  const { promise: farewell, resolve: leave, reject: fail } = pDefer<string>();
  const link = new PaneLink(platform, address, paneId, {
    redraw: (_, data, onDrawn) => void stdout.write(RESET_MODES + CLEAR + data, onDrawn),
    write: (data, onDrawn) => void stdout.write(data, onDrawn),
    resize: () => {},
    end: (error) => (error ? fail(new Error(error)) : leave("The pane has been closed.")),
  });
  let wasOnline = false;
  link.connection.changed.add(() => {
    const { status } = link.connection;
    if (status === "signed-out") fail(new Error("The token has been revoked."));
    if (status === "offline" && wasOnline)
      stdout.write("\r\n[Rejoin is out of reach. Waiting for it; Ctrl-] detaches.]\r\n");
    if (status !== "connecting") wasOnline = status === "online";
  });
  // A browser cannot tell why an upgrade was refused, so the link does not. A request can.
  link.connection.refused.add(() => {
    void Promise.resolve()
      .then(() => new Api(findServerForPanes(dataDir, process.env)).call("getDenylist", {}))
      .catch((error) => {
        const isKnownHost = error.code === "forbidden" && address.token.startsWith(HOST_KEY_PREFIX);
        if (error.retryable === false && !isKnownHost) fail(error);
      });
  });
  const sendSize = (): void => link.resize({ cols: stdout.columns, rows: stdout.rows });
  stdout.on("resize", sendSize);
  stdin.setRawMode(true).setEncoding("utf8");
  stdin.on("data", (keys: string) => {
    if (keys === DETACH_KEY) leave(`Detached. It is still running: rejoin pane attach ${paneId}`);
    else link.type(keys);
  });
  // What was on the screen goes into the scrollback, and is not cleared with it.
  stdout.write("\n".repeat(stdout.rows));
  sendSize();
  link.start();
  const words = await farewell.finally(() => {
    link.stop();
    stdin.setRawMode(false).pause();
    stdout.write(`${RESET_MODES}\n`);
  });
  console.log(printable(words));
}
