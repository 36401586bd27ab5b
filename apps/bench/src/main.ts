import { availableParallelism, cpus } from "node:os";
import { Argument, Command } from "commander";
import { Report } from "./report.ts";
import { benchCorpus, benchOwnImport } from "./transcripts/corpus-bench.ts";
import { benchIdle } from "./transcripts/idle-bench.ts";
import { benchLargeTranscript } from "./transcripts/large-bench.ts";

const BENCHMARKS: Record<string, (report: Report) => Promise<void>> = {
  corpus: (report) => benchCorpus(report, 1),
  "own-import": benchOwnImport,
  "corpus-x10": (report) => benchCorpus(report, 10),
  "large-transcript": benchLargeTranscript,
  idle: benchIdle,
};

const command = new Command("npm run bench --")
  .addArgument(new Argument("[names...]", "the benchmarks to run; all by default").choices(Object.keys(BENCHMARKS)))
  .option("--check", "exit 1 if a target is missed")
  .parse();

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
const report = new Report();
for (const name of command.args.length > 0 ? command.args : Object.keys(BENCHMARKS)) {
  console.log(`\n${name}`);
  await BENCHMARKS[name]?.(report);
}
console.log(`\n${report.missed} of ${report.targets} targets missed.`);
process.exit(command.opts().check && report.missed > 0 ? 1 : 0);
