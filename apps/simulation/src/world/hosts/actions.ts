import { LEASE_MS } from "@rejoin/protocol";
import type { Action } from "../activities.ts";
import type { Random } from "../random.ts";
import type { Stage } from "../stage.ts";
import type { Coder } from "./coder.ts";
import type { PairedMachine } from "./paired-machine.ts";

/** Mostly brief, and sometimes long enough for heartbeats to be missed, leases to lapse and a server to leave the roster. */
function outageMs(random: Random): number {
  return random.chance(0.15) ? random.between(LEASE_MS, 3 * LEASE_MS) : random.between(50, 2500);
}

function byOwner(request: (coder: Coder) => Promise<void>): Action["run"] {
  return (stage) => {
    const coder = stage.world.random.pick(stage.coding?.coders ?? []);
    if (coder) void stage.attempt(request(coder));
  };
}

/** Only while it is awake and has a host, so that one fault's end cannot undo another. */
function onMachine(strike: (machine: PairedMachine, stage: Stage) => void): Action["run"] {
  return (stage) => {
    const machine = stage.coding?.machine;
    if (machine?.host && !machine.hardware.asleep) strike(machine, stage);
  };
}

function killAndRestart(machine: PairedMachine, stage: Stage, isPowerCut = false): void {
  machine.kill(isPowerCut);
  stage.later(outageMs(stage.world.random), "the host starts", () => machine.start());
}

/** It has a moment in which to deliver its endings. */
function quit(machine: PairedMachine, stage: Stage): void {
  const { host, log, hardware } = machine;
  log.hostDied(false);
  void host?.turns.quit();
  stage.later(stage.world.random.between(0, 1000), null, () =>
    hardware.whenAwake(() => machine.host === host && killAndRestart(machine, stage)),
  );
}

function sleep({ hardware, host }: PairedMachine, stage: Stage): void {
  const { random } = stage.world;
  hardware.sleep();
  random.pick([() => host?.socket?.wire.silence(), () => host?.socket?.drop(), () => {}])();
  stage.later(outageMs(random), "the host's machine wakes", () => {
    hardware.wake();
    if (random.chance(0.7)) hardware.signalWake();
  });
}

function goOffline({ hardware, host }: PairedMachine, stage: Stage): void {
  const { random } = stage.world;
  if (hardware.offline) return;
  hardware.offline = true;
  if (random.chance(0.5)) host?.socket?.drop();
  else host?.socket?.wire.silence();
  stage.later(outageMs(random), "the host's machine is back online", () => {
    hardware.offline = false;
  });
}

function stall({ host }: PairedMachine, { world: { random } }: Stage): void {
  host?.socket?.wire.stall(outageMs(random), random.pick([["up"], ["down"], ["up", "down"]]));
}

function killItsServer({ host }: PairedMachine, { cluster, world: { random } }: Stage): void {
  const its = host?.socket?.server;
  for (const server of random.chance(0.3) || !its ? cluster.servers : [its])
    cluster.restart(server, random.chance(0.3), outageMs(random));
}

function freezeServer(stage: Stage): void {
  const { random } = stage.world;
  const server = random.pick(stage.cluster.servers.filter(({ ready }) => ready));
  if (!server) return;
  server.sleep();
  stage.later(outageMs(random), `${server.name} thaws`, () => server.wake());
}

/** These do nothing in a run that has no host. */
export const HOSTING: Action[] = [
  { name: "the agent is prompted", weight: 6, run: byOwner((coder) => coder.prompt()) },
  { name: "a permission is answered", weight: 5, run: byOwner((coder) => coder.answer()) },
  { name: "Stop", weight: 1.5, run: byOwner((coder) => coder.stop()) },
  { name: "Continue", weight: 1.5, run: byOwner((coder) => coder.continue()) },
  { name: "the host is killed", weight: 1, run: onMachine(killAndRestart) },
  { name: "the host quits", weight: 0.3, run: onMachine(quit) },
  {
    name: "the host loses power",
    weight: 0.5,
    run: onMachine((machine, stage) => killAndRestart(machine, stage, true)),
  },
  { name: "the host's machine sleeps", weight: 1, run: onMachine(sleep) },
  { name: "the host's network goes", weight: 0.7, run: onMachine(goOffline) },
  { name: "the host's socket drops", weight: 2, run: onMachine(({ host }) => host?.socket?.drop()) },
  { name: "the host's socket goes silent", weight: 0.3, run: onMachine(({ host }) => host?.socket?.wire.silence()) },
  { name: "the host's socket stalls", weight: 1, run: onMachine(stall) },
  { name: "the host's server is killed", weight: 1, run: onMachine(killItsServer) },
  { name: "a server freezes", weight: 1, run: freezeServer },
];
