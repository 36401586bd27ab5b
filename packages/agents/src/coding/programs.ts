import { type CodingAgent, type CustomAgent, Listeners, RejoinError } from "@rejoin/protocol";
import which from "which";
import { Adapters } from "./adapters.ts";
import { PRESETS, type Preset } from "./presets.ts";

export interface Program extends CodingAgent {
  /** Null unless it is ready. */
  argv: [string, ...string[]] | null;
  /** What to do if it is signed out. */
  signIn: string;
}

/** The agent to name to `probe`. It is empty for a custom command, which can keep its sessions anywhere. */
export const probedAs = ({ id, command }: Program): string => (command ? "" : id);

/** The coding agents that this machine has, and what each of the others lacks. Nothing is run to find that out. */
export class Programs {
  readonly changed = new Listeners();
  readonly #env: NodeJS.ProcessEnv;
  readonly #adapters: Adapters;

  constructor(env: NodeJS.ProcessEnv, adaptersFolder: string) {
    this.#env = env;
    this.#adapters = new Adapters(adaptersFolder, env);
  }

  get isInstalling(): boolean {
    return PRESETS.some(({ speaks }) => !Array.isArray(speaks) && this.#adapters.isInstalling(speaks));
  }

  async listPresets(): Promise<CodingAgent[]> {
    const programs = await Promise.all(PRESETS.map((preset) => this.#detect(preset)));
    return programs.map(({ argv: _argv, signIn: _signIn, ...agent }) => agent);
  }

  /** A custom command takes the place of a preset with its id. */
  async find(id: string, custom: CustomAgent | null): Promise<Program | undefined> {
    const preset = PRESETS.find((one) => one.id === id);
    if (!custom) return preset && this.#detect(preset);
    const { command } = custom;
    const signIn = "sign in with its own command";
    return { ...custom, id, state: "ready", detail: command, argv: ["/bin/sh", "-c", command], signIn };
  }

  beginInstall(id: string): void {
    const adapter = PRESETS.find((preset) => preset.id === id)?.speaks;
    if (!adapter || Array.isArray(adapter)) throw new RejoinError("not_found", `"${id}" has no adapter to install.`);
    void this.#adapters.install(adapter).then(() => this.changed.emit());
    this.changed.emit();
  }

  close(): Promise<void> {
    return this.#adapters.close();
  }

  async #detect(preset: Preset): Promise<Program> {
    const { id, label, cli, speaks, install, signIn } = preset;
    const known = { id, label, signIn, command: null };
    const cliPath = await this.#onPath(cli);
    const argv = await this.#argvOf(speaks, cliPath);
    if (argv) return { ...known, argv, state: "ready", detail: cliPath ?? argv.join(" ") };
    if (!cliPath || Array.isArray(speaks)) {
      const detail = `"${cli}" is not on the machine's PATH. Install it there with "${install}", and sign in.`;
      return { ...known, argv, state: "missing", detail };
    }

    const name = `${speaks.package} ${speaks.version}`;
    if (this.#adapters.isInstalling(speaks))
      return { ...known, argv, state: "installing", detail: `Installing ${name}…` };
    const failure = this.#adapters.failureOf(speaks);
    const detail = failure
      ? `Its adapter could not be installed. ${failure}`
      : `Rejoin needs its adapter, ${name}: a few hundred MB from npm. It uses the sign-in that you have.`;
    return { ...known, argv, state: "needsAdapter", detail };
  }

  /** An adapter is the pinned one, or else one that the person has installed. */
  async #argvOf(speaks: Preset["speaks"], cliPath: string | null): Promise<Program["argv"]> {
    if (Array.isArray(speaks)) return cliPath ? [cliPath, ...speaks] : null;
    const pinned = this.#adapters.scriptOf(speaks);
    if (pinned) return [process.execPath, pinned];
    const own = await this.#onPath(speaks.bin);
    return own ? [own] : null;
  }

  #onPath(name: string): Promise<string | null> {
    return which(name, { path: this.#env.PATH || "/usr/bin:/bin", nothrow: true });
  }
}
