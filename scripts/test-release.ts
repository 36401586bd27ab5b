// Runs the suites that are too slow for `npm test`: all of them, or those that are named.
import { spawnSync } from "node:child_process";
import { delimiter, dirname, resolve } from "node:path";

const NODE_24 = process.env.REJOIN_TEST_NODE_24;

const vitest = (...files: string[]): string[] => ["vitest", "run", "--config=vitest.release.config.ts", ...files];
const playwright = (suite: string, ...projects: string[]): string[] => [
  ...["playwright", "test", "--config=e2e/release.config.ts", `--output=e2e/test-results/${suite}`],
  ...projects.map((project) => `--project=${project}`),
];

const SUITES: Record<string, string[]> = {
  installs: playwright("installs", "tarball", "git"),
  libraries: playwright("libraries", "libraries", "ai-sdk-6"),
  service: vitest(".install.ts"),
  agents: ["tsx", "packages/testing/src/agents/run-with-agents.ts", ...playwright("agents", "agents")],
  soaks: vitest(".soak.ts", "/edges/"),
  browser: playwright("browser", "desktop", "phone"),
  proxies: playwright("proxies", "proxied"),
  webkit: playwright("webkit", "webkit"),
  firefox: playwright("firefox", "firefox"),
  "node-24": playwright("node-24", "tarball"),
};

function refuse(reason: string): never {
  console.error(reason);
  process.exit(1);
}

/** Every program is found through the PATH, so with this one Node 24 builds, installs and runs Rejoin. */
function pathWithNode24(): string {
  const folder = dirname(resolve(NODE_24 ?? ""));
  const version = spawnSync("node", ["--version"], { env: { PATH: folder }, encoding: "utf8" }).stdout;
  if (!NODE_24 || !version?.startsWith("v24.")) refuse("REJOIN_TEST_NODE_24 must be the path of a Node 24's `node`.");
  return folder + delimiter + process.env.PATH;
}

function run([program = "", ...args]: string[], PATH: string | undefined): string {
  const began = performance.now();
  // With `CI` set, a test that is skipped fails its suite.
  const { status } = spawnSync(program, args, { env: { ...process.env, CI: "true", PATH }, stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
  return `${status === 0 ? "passed" : "FAILED"} in ${Math.round((performance.now() - began) / 1000)} s`;
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(SUITES, name));
if (unknown !== undefined) refuse(`There is no suite "${unknown}". They are: ${Object.keys(SUITES).join(", ")}.`);
const node24Path = NODE_24 || named.includes("node-24") ? pathWithNode24() : null;

const outcomes = Object.entries(SUITES)
  .filter(([name]) => named.length === 0 || named.includes(name))
  .map(([name, command]) => {
    console.log(`\nSuite: ${name}`);
    if (name !== "node-24") return `${name}: ${run(command, process.env.PATH)}`;
    return `${name}: ${node24Path ? run(command, node24Path) : "NOT RUN, since REJOIN_TEST_NODE_24 is not set"}`;
  });
console.log(`\n${outcomes.join("\n")}`);
