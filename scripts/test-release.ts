// Runs the suites that are too slow for `npm test`: all of them, or those that are named.
import { spawnSync } from "node:child_process";
import { delimiter, dirname, resolve } from "node:path";

const NODE_24 = process.env.REJOIN_TEST_NODE_24 && resolve(process.env.REJOIN_TEST_NODE_24);

const playwright = (...projects: string[]): string[] => [
  ...["playwright", "test", "--config=e2e/release.config.ts", `--output=e2e/test-results/${projects[0]}`],
  ...projects.map((project) => `--project=${project}`),
];

const SUITES: Record<string, () => string> = {
  installs: () => run(playwright("tarball", "git", "libraries")),
  agents: () => run(["tsx", "packages/testing/src/agents/run-with-agents.ts", ...playwright("agents")]),
  soaks: () => run(["vitest", "run", "--config=vitest.soaks.config.ts"]),
  phone: () => run(playwright("phone")),
  // Each program is found through the PATH, so Node 24 builds, installs and runs Rejoin.
  "node-24": () =>
    NODE_24 ? run(playwright("tarball"), dirname(NODE_24)) : "not run: set REJOIN_TEST_NODE_24 to a Node 24's `node`",
};

function run([program = "", ...args]: string[], firstOnPath?: string): string {
  const PATH = [firstOnPath, process.env.PATH].filter(Boolean).join(delimiter);
  if (spawnSync(program, args, { env: { ...process.env, PATH }, stdio: "inherit" }).status === 0) return "passed";
  process.exitCode = 1;
  return "FAILED";
}

function refuse(reason: string): never {
  console.error(reason);
  process.exit(1);
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(SUITES, name));
if (unknown !== undefined) refuse(`There is no suite "${unknown}". They are: ${Object.keys(SUITES).join(", ")}.`);
if (NODE_24 || named.includes("node-24")) {
  const version = NODE_24 && spawnSync("node", ["--version"], { env: { PATH: dirname(NODE_24) } }).stdout?.toString();
  if (!version?.startsWith("v24.")) refuse("REJOIN_TEST_NODE_24 must be the path of a Node 24's `node`.");
}

const summary: string[] = [];
for (const [name, runSuite] of Object.entries(SUITES)) {
  if (named.length > 0 && !named.includes(name)) continue;
  console.log(`\n${name}`);
  const began = performance.now();
  const outcome = runSuite();
  summary.push(`${name.padEnd(10)}${`${Math.round((performance.now() - began) / 1000)} s`.padStart(7)}  ${outcome}`);
}
console.log(`\n${summary.join("\n")}`);
