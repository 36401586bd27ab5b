import { ExportFormat, PaneSlot, RejoinError, TranscriptAgent } from "@rejoin/protocol";
import { Command, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import {
  collectOrigin,
  collectRoot,
  collectVariableName,
  parseCount,
  parseFolder,
  parseOptionalId,
  parsePort,
  parsePublicUrl,
} from "./arguments.ts";
import { becomeHost } from "./host/become-host.ts";
import { usualDataDir } from "./paths.ts";

const DEFAULT_PORT = 4280;

function dataDirOption(): Option {
  return new Option("--data-dir <dir>", "where Rejoin keeps its data (or REJOIN_DATA_DIR)")
    .argParser(parseFolder)
    .default(usualDataDir());
}

const program = new Command("rejoin")
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions();

/** A command that sets a server up. */
function serving(parent: Command, name: string, description: string, usualWorkspace: string): Command {
  return parent
    .command(name)
    .description(description)
    .option("--port <number>", "the port; 0 picks a free one", parsePort, DEFAULT_PORT)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--public-url <url>", "where a proxy or tunnel makes the server reachable", parsePublicUrl)
    .option(
      "--allow-origin <origin>",
      "another app whose pages may call it with a token; repeat it for more",
      collectOrigin,
    )
    .addOption(dataDirOption())
    .option(
      "--workspace <dir>",
      `the folder whose conversations are resumed; by default, ${usualWorkspace}`,
      parseFolder,
    )
    .option(
      "--drain <seconds>",
      "how long running turns get at a quit, if another server can take over",
      parseCount,
      7,
    );
}

serving(program, "serve", "serve the pages, the API and the websocket on one port", "this one")
  .option("--resume <id>", "start in this conversation", parseOptionalId)
  .option("--continue", "start in the workspace's latest conversation")
  .option("--fresh", "start in a new chat, even if auto-resume is on")
  .option("--no-open", "do not open a browser")
  .action(async (options) => (await import("./commands/serve.ts")).serve(options));

// `readHostCommand` knows this command's flags too, and those of `service run-host`.
program
  .command("host")
  .description("run agents, terminals and backups on this machine, for the server at REJOIN_URL")
  .addOption(dataDirOption())
  .action(({ dataDir }) => becomeHost({ command: "host", dataDir }));

const service = program
  .command("service")
  .description("keep a server or a host running without a terminal, so that backups go on");
const serviceCommands = (): Promise<typeof import("./commands/service.ts")> => import("./commands/service.ts");
serving(service, "install", "start it now and at each login, with these options and this shell's settings", "your home")
  .option("--host-only", "run no server, but only this machine's host for the server that it is paired with")
  .option("--env <name>", "another variable to take from this shell; repeat it for more", collectVariableName)
  .option("--json", "print JSON")
  .action(async (options) => (await serviceCommands()).install(options));
for (const [name, description] of [
  ["status", "say whether it is running, what is wrong, and where its log is"],
  ["restart", "start it again with the same settings, as after an upgrade"],
  ["uninstall", "stop and remove it, and keep the data"],
] as const) {
  service
    .command(name)
    .description(description)
    .option("--json", "print JSON")
    .action(async (options) => (await serviceCommands())[name](options));
}
service
  .command("run <settings-file>", { hidden: true })
  .action(async (file) => (await import("./commands/serve.ts")).serveAsService(file));
service
  .command("run-host <settings-file>", { hidden: true })
  .action((settingsPath) => becomeHost({ command: "run-host", settingsPath }));

/** A command that talks to the server at REJOIN_URL, or else the one running on the data folder. */
function remote(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).addOption(dataDirOption()).option("--json", "print JSON");
}

remote(program, "login", "print a fresh sign-in link").action(async (options) =>
  (await import("./commands/login.ts")).login(options),
);

remote(program, "restart", "restart the server alone, as after an upgrade; agents and terminals go on").action(
  async (options) => (await import("./commands/restart.ts")).restart(options),
);

remote(program, "doctor", "check the server, its database and its surroundings").action(async (options) =>
  (await import("./commands/doctor.ts")).doctor(options),
);

remote(program, "import", "back up coding agents' transcripts")
  .option("--root <agent=dir>", "a folder to read instead of the agents' own; repeat it for more", collectRoot)
  .option("--watch", "go on importing each change")
  .action(async (options) => (await import("./commands/import.ts")).importTranscripts(options));

program
  .command("inspect <file>")
  .description("say what an import would make of a file")
  .addOption(
    new Option("--agent <agent>", "whose format it is in").choices(TranscriptAgent.options).makeOptionMandatory(),
  )
  .option("--json", "print JSON, with the messages")
  .action(async (file, options) => (await import("./commands/inspect.ts")).inspectFile(file, options));

program
  .command("probe <session-id>")
  .description("say whether an agent still has a session: present, absent or indeterminate")
  .option("--agent <agent>", "whose session it is", "claude")
  .option("--config-dir <dir>", "the agent's folder, in place of its own variable")
  .option("--json", "print JSON")
  .action(async (id, options) => (await import("./commands/probe.ts")).probeSession(id, options));

const transcript = program.command("transcript").description("look at transcripts' backups, and put them back");
const transcriptCommands = (): Promise<typeof import("./commands/transcript.ts")> => import("./commands/transcript.ts");
remote(transcript, "gone", "list the transcripts that their agents no longer have").action(async (options) =>
  (await import("./commands/gone.ts")).listGone(options),
);
remote(transcript, "show <id>", "list a transcript's revisions, and where it has been").action(async (id, options) =>
  (await transcriptCommands()).showTranscript(id, options),
);
remote(transcript, "restore <id>", "write a transcript back, by its conversation's id or the agent's own")
  .option("--revision <number>", "which revision; by default, the one that is shown", parseCount)
  .option("--root <dir>", "the folder to write below; by default, the agent's own", parseFolder)
  .option("--replace", "replace a different file, after saving it as a revision")
  .action(async (id, options) => (await transcriptCommands()).restoreTranscript(id, options));

remote(transcript, "restore-all", "write back every transcript that has gone from this machine")
  .option("--project <name>", "only this project's: a remote's key or a folder, or the end of one")
  .action(async (options) => (await import("./commands/gone.ts")).restoreGone(options));
const repairCommands = (): Promise<typeof import("./commands/repair.ts")> => import("./commands/repair.ts");
remote(transcript, "check [id]", "list the damage that would harm an agent's resume, in one backup or all").action(
  async (id, options) => (await repairCommands()).checkTranscripts(id, options),
);
remote(transcript, "repair <id>", "mend a damaged transcript, after saving it as a revision")
  .option("--root <dir>", "the folder that it is below; by default, wherever it has been seen", parseFolder)
  .option("--dry-run", "only say what would change")
  .action(async (id, options) => (await repairCommands()).repairTranscript(id, options));

remote(program, "search <text...>", "find messages that have all of these words")
  .option("--project <name>", "only in this project: a remote's key or a folder, or the end of one")
  .option("--agent <agent>", "only this agent's")
  .option("--limit <number>", "how many to show, up to 200: by default 50 messages, and every title", parseCount)
  .action(async (words, options) => (await import("./commands/search.ts")).search(words, options));

remote(program, "export <id>", "print a conversation as a document")
  .addOption(new Option("--format <format>", "Markdown by default").choices(ExportFormat.options))
  .action(async (id, options) => (await import("./commands/export.ts")).exportConversation(id, options));

const KEEPS_CREDENTIALS = "let the archive's sign-ins and tokens work, even those that have been revoked since";
remote(program, "backup <file>", "write all of the data to an archive, while the server goes on serving")
  .option("--load", "load the archive into an empty database instead")
  .option("--keep-credentials", `with --load, ${KEEPS_CREDENTIALS}`)
  .action(async (file, options) => (await import("./commands/backup.ts")).backup(file, options));

remote(program, "rollback [file]", "set the embedded database aside, and return to its latest archive, or to this one")
  .option("--keep-credentials", KEEPS_CREDENTIALS)
  .action(async (file, options) => (await import("./commands/rollback.ts")).rollback(file, options));

const runCommands = (): Promise<typeof import("./commands/run.ts")> => import("./commands/run.ts");
program
  .command("run <command...>")
  .description("start a pane in this folder, and attach this terminal to it; Ctrl-] detaches")
  .addOption(dataDirOption())
  .passThroughOptions()
  .action(async (words, options) => (await runCommands()).run(words, options));

const pane = program.command("pane").description("attach to terminal panes, and say what they run at the next start");
const paneCommands = (): Promise<typeof import("./commands/pane.ts")> => import("./commands/pane.ts");
pane
  .command("attach <pane-id>")
  .description("attach this terminal to a pane; Ctrl-] detaches")
  .addOption(dataDirOption())
  .action(async (id, options) => (await runCommands()).attach(id, options));
remote(pane, "restore <id> [command]", "pin what a conversation's pane runs at each start")
  .addOption(new Option("--pane <pane>", "which pane; the main one by default").choices(PaneSlot.options))
  .option("--pane-id <id>", "which pane, by its id; if none has it, --pane must say")
  .option("--none", "pin a plain shell")
  .option("--clear", "remove the pin")
  .action(async (id, command, options) => (await paneCommands()).pinPane(id, command, options));
remote(pane, "clear-captured", "forget the commands that the last quit captured").action(async (options) =>
  (await paneCommands()).clearCaptured(options),
);
remote(program, "tree", "list conversations' panes and pins").action(async (options) =>
  (await paneCommands()).printTree(options),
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
  // The server's own words are for a browser, which can sign in again.
  const isRefused = process.env.REJOIN_URL && error instanceof RejoinError && error.code === "unauthenticated";
  throw isRefused ? new Error("The server refused REJOIN_TOKEN. Make one on its settings page.") : error;
}
