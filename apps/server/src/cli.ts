#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from "commander";
import envPaths from "env-paths";
import manifest from "../../../package.json" with { type: "json" };

const DEFAULT_PORT = 4280;

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
}

function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new InvalidArgumentError(
    "It must be an http or https origin with no path, such as https://rejoin.example.com.",
  );
}

function dataDirOption(): Option {
  const usual = process.env.REJOIN_DATA_DIR || envPaths("rejoin", { suffix: "" }).data;
  return new Option("--data-dir <dir>", "where Rejoin keeps its data (or REJOIN_DATA_DIR)").default(usual);
}

const program = new Command("rejoin").description(manifest.description).version(manifest.version);

program
  .command("serve")
  .description("serve the pages, the API and the websocket on one port")
  .option("--port <number>", "the port; 0 picks a free one", parsePort, DEFAULT_PORT)
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .option("--public-url <url>", "where a proxy or tunnel makes the server reachable", parsePublicUrl)
  .addOption(dataDirOption())
  .option("--no-open", "do not open a browser")
  .action(async (options) => (await import("./commands/serve.ts")).serve(options));

/** A command that talks to the server at REJOIN_URL, or else the one running on the data folder. */
function remote(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).addOption(dataDirOption()).option("--json", "print JSON");
}

remote(program, "login", "print a fresh sign-in link").action(async (options) =>
  (await import("./commands/login.ts")).login(options),
);

const plugin = program.command("plugin").description("manage and write panels");
const pluginCommands = (): Promise<typeof import("./commands/plugin.ts")> => import("./commands/plugin.ts");
remote(plugin, "list", "list the plugins").action(async (options) => (await pluginCommands()).list(options));
for (const [usage, description, name] of [
  ["add <folder>", "bundle a plugin and install it, or replace it", "add"],
  ["dev <folder>", "install a plugin again at each save", "dev"],
  ["remove <id>", "remove a plugin, and what it stored", "remove"],
] as const) {
  remote(plugin, usage, description).action(async (subject, options) =>
    (await pluginCommands())[name](subject, options),
  );
}
for (const name of ["enable", "disable"]) {
  remote(plugin, `${name} <id>`, `${name} a plugin`).action(async (id, options) =>
    (await pluginCommands()).setEnabled(id, name === "enable", options),
  );
}
plugin
  .command("create <folder>")
  .description("write a working plugin to start from")
  .action(async (folder) => (await pluginCommands()).create(folder));

try {
  await program.parseAsync();
} catch (error) {
  console.error(`rejoin: ${(error as Error).message}`);
  process.exit(1);
}
