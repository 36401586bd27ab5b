import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { assertNoBackgroundErrors, findRedis } from "@rejoin/testing";
import { Argument, Command, InvalidArgumentError } from "commander";
import { benchCheckpoint } from "./hosts/checkpoint-bench.ts";
import { benchHop } from "./hosts/hop-bench.ts";
import { benchIdleHost } from "./hosts/idle-bench.ts";
import { benchSpool } from "./hosts/spool-bench.ts";
import { Report, type Results } from "./report.ts";
import { benchPictures } from "./slow-link/pictures-bench.ts";
import { benchSlowLink } from "./slow-link/slow-link-bench.ts";
import { benchBodies } from "./speed/bodies-bench.ts";
import { benchFork } from "./speed/browser/fork-bench.ts";
import { benchLongBlocks } from "./speed/browser/long-blocks-bench.ts";
import { benchOpen } from "./speed/browser/open-bench.ts";
import { benchWake } from "./speed/browser/wake-bench.ts";
import { benchCatchUp } from "./speed/catch-up-bench.ts";
import { benchDisk } from "./speed/disk-bench.ts";
import { type Settings, SYSTEM_NAMES, type SystemName, takesPartIn } from "./speed/settings.ts";
import { benchSockets } from "./speed/sockets-bench.ts";
import { benchCapacity, benchFanOut, benchQuiet, benchStreams } from "./speed/streaming-bench.ts";
import { benchCorpus, benchOwnImport } from "./transcripts/corpus-bench.ts";
import { benchIdle } from "./transcripts/idle-bench.ts";
import { benchLargeTranscript } from "./transcripts/large-bench.ts";
import { benchFirstLine } from "./transcripts/restart-bench.ts";

type Benchmarks = Record<string, (report: Report, settings: Settings) => Promise<void>>;

const GROUPS: Record<string, Benchmarks> = {
  speed: {
    streams: benchStreams,
    capacity: benchCapacity,
    "fan-out": benchFanOut,
    quiet: benchQuiet,
    "catch-up": benchCatchUp,
    sockets: benchSockets,
    bodies: benchBodies,
    open: benchOpen,
    "long-blocks": benchLongBlocks,
    fork: benchFork,
    wake: benchWake,
    disk: benchDisk,
  },
  returning: { "slow-link": benchSlowLink, pictures: benchPictures },
  hosts: { "idle-host": benchIdleHost, hop: benchHop, spool: benchSpool, checkpoint: benchCheckpoint },
  transcripts: {
    corpus: (report) => benchCorpus(report, 1),
    "own-import": benchOwnImport,
    "corpus-x10": (report) => benchCorpus(report, 10),
    "large-transcript": benchLargeTranscript,
    "first-line": benchFirstLine,
    idle: benchIdle,
  },
};
const BENCHMARKS: Benchmarks = Object.assign({}, ...Object.values(GROUPS));

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("It must be a positive number.");
  return Number(text);
}

function systemNames(text: string): SystemName[] {
  const names = SYSTEM_NAMES.filter((name) => text.split(",").includes(name));
  if (names.length < text.split(",").length) throw new InvalidArgumentError(`Choose from ${SYSTEM_NAMES.join(", ")}.`);
  return names;
}

const command = new Command("npm run bench --")
  .addArgument(
    new Argument("[names...]", "the benchmarks or groups to run; all by default").choices(
      Object.keys({ ...GROUPS, ...BENCHMARKS }),
    ),
  )
  .option("--check", "exit 1 if a target is missed")
  .option("--json <file>", "save the figures")
  .option("--systems <names>", "the systems to run, separated by commas", systemNames, [...SYSTEM_NAMES])
  .option("--seconds <n>", "the length of a round", positive, 6)
  .option("--rounds <n>", "how many rounds a median is taken of", positive, 3)
  .option("--scale <share>", "of the sockets and stored messages, for a quick trial", positive, 1)
  .option("--cpu-prof <folder>", "save a CPU profile of each Rejoin server", (folder) => resolve(folder))
  .parse();
const options = command.opts<Settings & { check?: boolean; json?: string }>();
const chosen = command.args.length > 0 ? command.args : Object.keys(GROUPS);

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
console.log(machine);
const report = new Report();
const results: Results = { machine, figures: report.figures };
for (const name of chosen.flatMap((choice) => Object.keys(GROUPS[choice] ?? { [choice]: true }))) {
  report.begin(name);
  let systems = options.systems.filter((system) => takesPartIn(name, system));
  if (systems.includes("resumable-stream") && !findRedis()) {
    report.note("resumable-stream is left out, since redis-server is not on the PATH.");
    systems = systems.filter((system) => system !== "resumable-stream");
  }
  await BENCHMARKS[name]?.(report, { ...options, systems });
  assertNoBackgroundErrors();
  // After each, so that one that fails does not cost the figures before it.
  if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`);
}
console.log(`\n${report.missed} of ${report.targets} targets missed.`);
process.exit(options.check && report.missed > 0 ? 1 : 0);
