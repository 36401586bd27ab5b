// A host's process. A server starts this file, and the `rejoin` command imports it. The last argument says how to run.
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  createErrorLog,
  findLivingServer,
  forgetPairing,
  localIdentityOf,
  markOfProgram,
  onQuitSignal,
  readPairing,
  takeFolder,
  withoutOwnVariables,
} from "@rejoin/link/node";
import { systemClock } from "@rejoin/protocol";
import { dialer } from "./dialer.ts";
import { Host } from "./host.ts";
import { untilUnwanted } from "./lifetime.ts";
import { announceLink } from "./start/announce-link.ts";
import { prepareLaunch } from "./start/prepare-launch.ts";
import { MAX_GATHER_MS } from "./turns/courier.ts";

/** The build supplies it. */
declare const TAKE_PROGRAM: string;

/** Between two tries to connect. A local server is back at once, and asking whether it is costs nothing. */
const MAX_BACKOFF_MS = { local: 250, paired: 2000 };
/** After this long a quit gives up whatever it is still waiting for, such as a server that has gone silent. */
const QUIT_PATIENCE_MS = 10_000;

// Before any waiting, during which an upgrade could replace the file.
const build = markOfProgram(fileURLToPath(import.meta.url));
const launch = await prepareLaunch(process.argv.at(-1) ?? "");
const { dataDir, isPaired } = launch;
const pairing = isPaired ? readPairing(dataDir) : undefined;
if (isPaired && !pairing) throw new Error("This machine has not been paired.");
const kind = isPaired ? "paired" : "local";
const onError = createErrorLog();
// One fault must not end every agent and terminal on the machine.
process.on("unhandledRejection", onError);

const presence = await takeFolder(dataDir, isPaired);
let serverUrl = "";
let onDisplaced = (): void => {};
const host = await Host.start({
  ...launch,
  platform: dialer({
    key: (pairing ?? localIdentityOf(dataDir)).key,
    maxBackoffMs: MAX_BACKOFF_MS[kind],
    findServer() {
      if (!presence.isHeld()) return void onDisplaced();
      const url = pairing?.url ?? findLivingServer(dataDir);
      serverUrl = url ?? serverUrl;
      return url;
    },
  }),
  serverUrl: () => serverUrl,
  environment: { env: withoutOwnVariables(process.env), home: homedir() },
  spoolFolder: join(dataDir, "spool", kind),
  build,
  maxGatherMs: MAX_GATHER_MS,
  takeProgram: TAKE_PROGRAM,
  loadPty: () => import("node-pty"),
  onError,
});

if (pairing) announceLink(host.uplink, pairing.url);

const cause = await Promise.race([
  untilUnwanted(host, systemClock, launch.endsWhenForgotten),
  new Promise<void>((quit) => {
    onDisplaced = quit;
    onQuitSignal(quit);
  }),
]);
if (cause === "revoked" && isPaired) forgetPairing(dataDir);
await Promise.race([host.quit(), new Promise((giveUp) => setTimeout(giveUp, QUIT_PATIENCE_MS))]);
presence.withdraw();
if (cause === "revoked")
  console.error("rejoin: The server no longer knows this machine. Add it again in Settings → Machines.");
process.exit(cause === "revoked" ? 1 : 0);
