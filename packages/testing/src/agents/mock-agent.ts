import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { Inbox } from "../inbox.ts";
import { listenOnLoopback } from "../scratch.ts";
import { writeTo } from "../transcript-files.ts";

const PUPPET = fileURLToPath(new URL("puppet.js", import.meta.url));
const { agent: AGENT, client: CLIENT } = acp.methods;

export const PERMISSION_OPTIONS: acp.PermissionOption[] = [
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

export interface MockProcess {
  pid: number;
  cwd: string;
  env: Record<string, string>;
  /** The methods that have been called on it, in order. */
  heard: string[];
  /** Its own copy of the agent's options. */
  options: acp.SessionConfigOption[];
  crash(): void;
}

/** One prompt, which the test answers piece by piece. */
export interface AgentPrompt {
  text: string;
  blocks: acp.ContentBlock[];
  sessionId: string;
  process: MockProcess;
  update(update: acp.SessionUpdate): AgentPrompt;
  say(text: string): AgentPrompt;
  ask(toolCall: acp.ToolCallUpdate): Promise<acp.RequestPermissionOutcome>;
  askByForm(message: string, schema: acp.ElicitationSchema): Promise<acp.CreateElicitationResponse>;
  finish(stopReason?: acp.StopReason): void;
  fail(error: acp.RequestError): void;
}

/** An agent that speaks the real protocol from a real process, and says whatever the test has it say. */
export class MockAgent {
  readonly prompts = new Inbox<AgentPrompt>();
  readonly processes: MockProcess[] = [];
  capabilities: acp.AgentCapabilities = { loadSession: true };
  /** What each session starts with. */
  modes: acp.SessionModeState | undefined;
  options: acp.SessionConfigOption[] = [];
  commands: acp.AvailableCommand[] = [];
  /** While this is set it takes steering, and answers with the outcome that this gives. */
  onSteer: ((text: string) => string | Promise<string>) | undefined;
  /** Called before a session is begun or loaded. It can refuse, by throwing. */
  onOpen: (method: string) => unknown = () => {};
  /** For a shell. */
  command = "";
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((socket) => void this.#serve(socket));

  static async start(): Promise<MockAgent> {
    const agent = new MockAgent();
    agent.command = `"${process.execPath}" "${PUPPET}" ${await listenOnLoopback(agent.#server)}`;
    return agent;
  }

  /** Puts it in a folder, as a program of that name. */
  installAs(folder: string, name: string): void {
    writeProgram(folder, name, `exec ${this.command}`);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #serve(socket: Socket): Promise<void> {
    this.#sockets.add(socket.setNoDelay().on("error", () => {}));
    let greeting = "";
    while (!greeting.includes("\n")) greeting += socket.read(1) ?? (await once(socket, "readable").then(() => ""));
    const process: MockProcess = {
      ...JSON.parse(Buffer.from(greeting).toString()),
      heard: [],
      options: structuredClone(this.options),
    };
    process.crash = () => socket.end();
    this.processes.push(process);

    const open = async (method: string): Promise<acp.LoadSessionResponse> => {
      process.heard.push(method);
      await this.onOpen(method);
      return { modes: this.modes, configOptions: process.options };
    };
    let cancel = (): void => {};
    acp
      .agent({ name: "mock" })
      .onRequest(AGENT.initialize, () => ({
        protocolVersion: 1,
        agentCapabilities: this.capabilities,
        _meta: { steering: { supported: this.onSteer !== undefined } },
      }))
      .onRequest(AGENT.session.new, async ({ client }) => {
        const opened = { ...(await open("new")), sessionId: randomUUID() };
        const update = { sessionUpdate: "available_commands_update", availableCommands: this.commands } as const;
        await client.notify(CLIENT.session.update, { sessionId: opened.sessionId, update });
        return opened;
      })
      // As Claude Code does, it passes over a value that it does not have.
      .onRequest(AGENT.session.setConfigOption, ({ params: { configId, value } }) => {
        process.heard.push(`${configId} ${value}`);
        const option = process.options.find(({ id }) => id === configId);
        const choices = option?.type === "select" ? option.options : [];
        if (choices.some((one) => "value" in one && one.value === value))
          Object.assign(option ?? {}, { currentValue: value });
        return { configOptions: process.options };
      })
      .onRequest(
        "_session/steering",
        (params) => params as acp.PromptRequest,
        async ({ params }) => ({
          outcome: await this.onSteer?.(textOf(params.prompt)),
        }),
      )
      .onRequest(AGENT.session.resume, () => open("resume"))
      .onRequest(AGENT.session.setMode, ({ params }) => open(`mode ${params.modeId}`).then(() => ({})))
      .onRequest(AGENT.session.load, async ({ params: { sessionId }, client }) => {
        const opened = await open("load");
        await client.notify(CLIENT.session.update, { sessionId, update: chunkOf("A replay of the history.") });
        return opened;
      })
      .onNotification(AGENT.session.cancel, () => {
        process.heard.push("cancel");
        cancel();
      })
      .onRequest(AGENT.session.prompt, ({ params, client }) => {
        process.heard.push("prompt");
        return new Promise((resolve, reject) => {
          const prompt = promptOf(params, client, process, resolve, reject);
          cancel = () => prompt.finish("cancelled");
          this.prompts.push(prompt);
        });
      })
      .connect(acp.ndJsonStream(Writable.toWeb(socket), Readable.toWeb(socket) as ReadableStream<Uint8Array>));
  }
}

function chunkOf(text: string): acp.SessionUpdate {
  return { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
}

function textOf(blocks: acp.ContentBlock[]): string {
  return blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
}

/** A choice among `values`, of which the first is taken. */
export function selectOption(id: string, category: string, ...values: string[]): acp.SessionConfigOption {
  const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
  const options = values.map((value) => ({ value, name: capitalized(value) }));
  return { id, name: capitalized(id), category, type: "select", currentValue: values[0] ?? "", options };
}

function promptOf(
  { sessionId, prompt: blocks }: acp.PromptRequest,
  client: acp.AgentContext,
  process: MockProcess,
  respond: (response: acp.PromptResponse) => void,
  fail: AgentPrompt["fail"],
): AgentPrompt {
  const asked: Promise<unknown>[] = [];
  const prompt: AgentPrompt = {
    text: textOf(blocks),
    blocks,
    sessionId,
    process,
    fail,
    update(update) {
      client.notify(CLIENT.session.update, { sessionId, update }).catch(() => {});
      return prompt;
    },
    say: (text) => prompt.update(chunkOf(text)),
    ask(toolCall) {
      const request: acp.RequestPermissionRequest = { sessionId, toolCall, options: PERMISSION_OPTIONS };
      const outcome = client.request(CLIENT.session.requestPermission, request).then((reply) => reply.outcome);
      asked.push(outcome.catch(() => {}));
      return outcome;
    },
    askByForm: (message, requestedSchema) =>
      client.request(CLIENT.elicitation.create, { sessionId, mode: "form", message, requestedSchema }),
    finish(stopReason = "end_turn") {
      const response = { stopReason, usage: { inputTokens: 5, cachedReadTokens: 6, outputTokens: 7, totalTokens: 18 } };
      void Promise.all(asked).then(() => respond(response));
    },
  };
  return prompt;
}

export function writeProgram(folder: string, name: string, script: string): void {
  chmodSync(writeTo(join(folder, name), `#!/bin/sh\n${script}\n`), 0o755);
}
