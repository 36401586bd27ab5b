// Stands in for systemctl, loginctl and launchctl. It runs each job that Rejoin defines, in a real process, once.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "plist";

const { HOME } = process.env;
const [tool, ...words] = process.argv.slice(2);
const [verb, ...args] = words.filter((word) => !word.startsWith("--"));
const stateFile = join(HOME, "manager.json");
const manager = existsSync(stateFile) ? JSON.parse(readFileSync(stateFile, "utf8")) : {};
const job = /rejoin[-.]host/.test(args.join()) ? "host" : "server";
const state = manager[job] ?? {};
const saveManager = (changes) => writeFileSync(stateFile, JSON.stringify(Object.assign(manager, changes)));
const save = (changes) => saveManager({ [job]: Object.assign(state, changes) });

function fail(message, code = 1) {
  console.error(message);
  process.exit(code);
}

/** False if the job has ended, as one that fails to start can between any two calls. */
function signalJob(signal) {
  try {
    return Boolean(state.pid) && process.kill(state.pid, signal);
  } catch {
    return false;
  }
}

const isAlive = () => signalJob(0);

function launch([program, ...programArgs], variables, log) {
  mkdirSync(dirname(log), { recursive: true });
  const output = openSync(log, "a");
  const options = { cwd: "/", env: { HOME, ...variables }, detached: true, stdio: ["ignore", output, output] };
  const child = spawn(program, programArgs, options);
  child.unref();
  save({ pid: child.pid });
}

function wordsOf(unit, key) {
  const line = new RegExp(`^${key}=(.*)$`, "m").exec(unit)[1];
  return line.match(/"(\\.|[^"\\])*"/g).map((word) => JSON.parse(word).replaceAll("%%", "%"));
}

const tools = {
  systemctl: {
    show() {
      const [pid, active, sub] = isAlive() ? [state.pid, "active", "running"] : [0, "inactive", "dead"];
      console.log(
        `MainPID=${pid}\nActiveState=${active}\nSubState=${sub}\nUnitFileState=${state.unit ? "enabled" : ""}`,
      );
    },
    enable: () => save({ unit: args[0] }),
    disable: () => save({ unit: null }),
    "daemon-reload"() {
      for (const one of [manager.server, manager.host])
        if (one) one.loaded = one.unit && existsSync(one.unit) && readFileSync(one.unit, "utf8");
      saveManager({});
    },
    start() {
      if (isAlive()) return;
      const command = wordsOf(state.loaded, "ExecStart").map((word) => word.replaceAll("$$", "$"));
      const variables = Object.fromEntries(wordsOf(state.loaded, "Environment").map((word) => word.split("=")));
      launch(command, variables, join(HOME, "journal"));
    },
    async stop() {
      signalJob("SIGTERM");
      while (isAlive()) await sleep(50);
    },
  },
  loginctl: {
    "show-user": () => console.log(`Linger=${manager.lingers ? "yes" : "no"}`),
    "enable-linger": () => (manager.refusesLinger ? fail("Access denied") : saveManager({ lingers: true })),
  },
  launchctl: {
    print() {
      if (args[0].split("/").length === 2) return;
      if (!state.loaded || (state.leaving && !isAlive())) fail("Could not find service", 113);
      const fields = isAlive() ? `\tstate = running\n\tpid = ${state.pid}` : "\tstate = spawn scheduled";
      console.log(`${args[0]} = {\n${fields}\n\tcoalition = {\n\t\tstate = active\n\t}\n}`);
    },
    enable() {},
    bootstrap() {
      if (isAlive()) fail("Bootstrap failed: 5: Input/output error", 5);
      const plist = parse(readFileSync(args[1], "utf8"));
      save({ loaded: true, leaving: false });
      launch(plist.ProgramArguments, plist.EnvironmentVariables, plist.StandardErrorPath);
    },
    // As the real one does, it returns while the job is still ending.
    bootout() {
      signalJob("SIGTERM");
      save({ leaving: true });
    },
  },
};

if (manager.isUnreachable) fail("Failed to connect to bus: No medium found");
await tools[tool][verb]();
