import { realpath } from "node:fs/promises";
import type { MessageData } from "@rejoin/protocol";
import type { Settings } from "@rejoin/store";
import * as z from "zod";
import { type AgentEvent, CutShort } from "../agent.ts";

const SETTING = "trustedFolders";
const Folders = z.array(z.string()).default([]);

const OPTIONS: MessageData<"permission">["options"] = [
  { id: "trust", label: "Trust this folder", effect: "allow" },
  { id: "refuse", label: "Don't start", effect: "reject" },
];

/**
 * The folders that the owner lets agents start in. A folder's settings can name commands that run as soon as an agent
 * does, and an adapter asks nobody first. Trust does not reach into subfolders, where a stranger's clone may be.
 */
export class FolderTrust {
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async grant(folder: string): Promise<void> {
    const [real, trusted] = await Promise.all([resolved(folder), this.#read()]);
    if (!trusted.includes(real)) await this.#settings.set(SETTING, [...trusted, real]);
  }

  /** Asks, unless the folder is trusted already, and throws if the answer is no. */
  async *require(folder: string, agentLabel: string, signal: AbortSignal): AsyncGenerator<AgentEvent> {
    if ((await this.#read()).includes(await resolved(folder))) return;
    let onAnswer = (_optionId: string): void => {};
    const answer = new Promise<string>((resolve) => {
      onAnswer = resolve;
    });
    signal.throwIfAborted();
    signal.addEventListener("abort", () => onAnswer(""));
    yield {
      type: "question",
      data: { title: `Do you trust ${folder}?`, options: OPTIONS, state: "waiting" },
      text: `${agentLabel} will follow this folder's own settings, which can run hooks and other commands without asking.`,
      onAnswer,
    };
    if ((await answer) !== "trust") {
      throw new CutShort("cancelled", `${agentLabel} was not started, as you asked.`);
    }
    await this.grant(folder);
  }

  async #read(): Promise<string[]> {
    return Folders.parse(await this.#settings.get(SETTING));
  }
}

const resolved = (folder: string): Promise<string> => realpath(folder).catch(() => folder);
