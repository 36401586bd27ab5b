import { assertNoBackgroundErrors } from "@rejoin/testing";
import { Command, InvalidArgumentError } from "commander";
import { type SoakOptions, soak } from "./soak.ts";

function parseWhole(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

const options = new Command("npm run soak --")
  .description(
    "kill two gateways and their PostgreSQL under running agents, and check that nothing is lost or repeated",
  )
  .option("--kills <number>", "how many SIGKILLs of gateways, rounded up to a multiple of five", parseWhole, 100)
  .option("--seed <number>", "decides the order of the kills, and the load between them", parseWhole, 1)
  .option("--sabotage", "have the database lose a few commits, to see the soak fail")
  .parse()
  .opts<SoakOptions>();

const startedAt = performance.now();
const { counts, faults } = await soak(options);
console.table({
  seed: options.seed,
  seconds: Math.round((performance.now() - startedAt) / 1000),
  "gateways killed": counts.gatewayKills,
  "databases killed": counts.databaseKills,
  "writes acknowledged": counts.acknowledged,
  "writes sent again": counts.resent,
  "readers resumed": counts.resumed,
  "frames applied": counts.frames,
  "turns completed": counts.turns,
  "tokens said": counts.tokens,
  "permissions answered": counts.permissions,
  faults: faults.length,
});
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
// What the gateways and their hosts have logged.
assertNoBackgroundErrors();
