import { type CodingAgent, CustomAgent, isCodingAgent, Listeners, RejoinError } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import AsyncLock from "async-lock";
import which from "which";
import * as z from "zod";
import { Adapters } from "./adapters.ts";
import { PRESETS, type Preset } from "./presets.ts";

const CUSTOM_SETTING = "customAgents";
const CustomAgents = z.array(CustomAgent.extend({ id: z.string() })).default([]);

export interface Program extends CodingAgent {
  /** Null unless it is ready. */
  argv: [string, ...string[]] | null;
  /** What to do if it is signed out. */
  signIn: string;
}

/** A custom command can keep its sessions anywhere, so it has no probe. */
export const probedAs = ({ id, command }: Program): string => (command ? "" : id);

/** The coding agents that this machine has, and what each of the others lacks. Nothing is run to find that out. */
export class Programs {
  readonly changed = new Listeners();
  readonly #settings: Settings;
  readonly #env: NodeJS.ProcessEnv;
  readonly #adapters: Adapters;
  readonly #lock = new AsyncLock();

  constructor(settings: Settings, env: NodeJS.ProcessEnv, adaptersFolder: string) {
    this.#settings = settings;
    this.#env = env;
    this.#adapters = new Adapters(adaptersFolder, env);
  }

  async list(): Promise<Program[]> {
    const custom = (await this.#readCustom()).map(
      (agent): Program => ({
        ...agent,
        state: "ready",
        detail: agent.command,
        argv: ["/bin/sh", "-c", agent.command],
        signIn: "sign in with its own command",
      }),
    );
    const presets = PRESETS.filter(({ id }) => !custom.some((agent) => agent.id === id));
    return [...(await Promise.all(presets.map((preset) => this.#detect(preset)))), ...custom];
  }

  async find(id: string): Promise<Program | undefined> {
    return (await this.list()).find((program) => program.id === id);
  }

  /** With null, it is removed. */
  async setCustom(id: string, agent: CustomAgent | null): Promise<void> {
    if (!isCodingAgent(id)) throw new RejoinError("conflict", `The name "${id}" is taken.`);
    await this.#lock.acquire(CUSTOM_SETTING, async () => {
      const others = (await this.#readCustom()).filter((other) => other.id !== id);
      await this.#settings.set(CUSTOM_SETTING, agent ? [...others, { ...agent, id }] : others);
    });
    this.changed.emit();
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

  async #readCustom(): Promise<z.infer<typeof CustomAgents>> {
    return CustomAgents.parse(await this.#settings.get(CUSTOM_SETTING));
  }

  async #detect(preset: Preset): Promise<Program> {
    const { id, label, cli, speaks, install, signIn } = preset;
    const known = { id, label, signIn, command: null };
    const cliPath = await this.#onPath(cli);
    const argv = await this.#argvOf(speaks, cliPath);
    if (argv) return { ...known, argv, state: "ready", detail: cliPath ?? argv.join(" ") };
    if (!cliPath || Array.isArray(speaks)) {
      const detail = `"${cli}" is not on the server's PATH. Install it there with "${install}", and sign in.`;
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
