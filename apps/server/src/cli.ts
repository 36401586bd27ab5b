#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from "commander";
import envPaths from "env-paths";
import manifest from "../../../package.json" with { type: "json" };

const DEFAULT_PORT = 4280;

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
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
  .addOption(dataDirOption())
  .option("--no-open", "do not open a browser")
  .action(async (options) => (await import("./commands/serve.ts")).serve(options));

program
  .command("login")
  .description("print a fresh sign-in link for the running server")
  .addOption(dataDirOption())
  .option("--json", "print it as JSON")
  .action(async (options) => (await import("./commands/login.ts")).login(options));

try {
  await program.parseAsync();
} catch (error) {
  console.error(`rejoin: ${(error as Error).message}`);
  process.exit(1);
}
