// Stands in for systemctl, loginctl and launchctl. It runs the job that Rejoin defined, in a real process, once.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "plist";

const { HOME } = process.env;
const stateFile = join(HOME, "manager.json");
const state = existsSync(stateFile) ? JSON.parse(readFileSync(stateFile, "utf8")) : {};
const save = (changes) => writeFileSync(stateFile, JSON.stringify(Object.assign(state, changes)));
const [tool, ...words] = process.argv.slice(2);
const [verb, ...args] = words.filter((word) => !word.startsWith("--"));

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
    "daemon-reload": () => save({ loaded: state.unit && readFileSync(state.unit, "utf8") }),
    start() {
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
    "show-user": () => console.log(`Linger=${state.lingers ? "yes" : "no"}`),
    "enable-linger": () => (state.refusesLinger ? fail("Access denied") : save({ lingers: true })),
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
      const job = parse(readFileSync(args[1], "utf8"));
      save({ loaded: true, leaving: false });
      launch(job.ProgramArguments, job.EnvironmentVariables, job.StandardErrorPath);
    },
    // As the real one does, it returns while the job is still ending.
    bootout() {
      signalJob("SIGTERM");
      save({ leaving: true });
    },
  },
};

if (state.isUnreachable) fail("Failed to connect to bus: No medium found");
await tools[tool][verb]();
