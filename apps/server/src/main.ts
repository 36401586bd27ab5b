#!/usr/bin/env node
// The `rejoin` command. A host keeps all that its process has loaded, so this file imports no schema and no parser.
import { printable } from "@rejoin/link/node";
import { becomeHost } from "./host/become-host.ts";
import { readHostCommand } from "./host/host-command.ts";

try {
  const hostCommand = readHostCommand(process.argv.slice(2));
  await (hostCommand ? becomeHost(hostCommand) : import("./cli.ts"));
} catch (error) {
  console.error(printable(`rejoin: ${(error as Error).message}`));
  process.exit(1);
}
