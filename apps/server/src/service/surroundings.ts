// What a service takes along from the shell that installs it.
import { realpathSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";

const CARRIED = [
  // The data folder is carried as an option.
  /^REJOIN_(?!DATA_DIR$)/,
  // For panes and agents.
  /^(PATH|SHELL|LANG|LC_ALL|LC_CTYPE|NODE_EXTRA_CA_CERTS)$/,
  // Where the agents keep their files.
  /^(CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME|PI_CODING_AGENT_(SESSION_)?DIR|XDG_(CONFIG|DATA)_HOME)$/,
];

export function carriedVariables(env: NodeJS.ProcessEnv, alsoNamed: string[]): Record<string, string> {
  // Its token is another server's, and would become the owner's here.
  if (env.REJOIN_URL)
    throw new Error("The service is a server on this machine. Unset REJOIN_URL and its token, or add --host-only.");
  const unset = alsoNamed.find((name) => !env[name]?.trim());
  if (unset) throw new Error(`--env names ${unset}, which is not set in this shell.`);

  // A relative folder would mean another one to the service.
  const PATH = [...new Set(env.PATH?.split(delimiter).filter(isAbsolute))].join(delimiter);
  const isCarried = (name: string): boolean => alsoNamed.includes(name) || CARRIED.some((names) => names.test(name));
  return Object.fromEntries(
    Object.entries({ ...env, PATH }).filter(([name, value]) => value?.trim() && isCarried(name)),
  );
}

/** Node and Rejoin's script, by paths that will still be there tomorrow. */
export function lastingProgram(node = process.execPath, script = realpathSync(process.argv[1] ?? "")): string[] {
  if (/\/(_npx|dlx)\//.test(script)) {
    throw new Error(
      `This Rejoin is in a cache that can be emptied at any time (${script}). Install it as its README says, and run that one.`,
    );
  }
  // Homebrew removes a version's folder at each upgrade, and keeps a link to the current one.
  return [node.replace(/\/Cellar\/(node[^/]*)\/[^/]+\//, "/opt/$1/"), script];
}
