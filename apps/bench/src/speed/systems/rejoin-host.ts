import assert from "node:assert/strict";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { AgentEvent } from "@rejoin/agents";
import { Api } from "@rejoin/client";
import { answerCall, type Handlers, type HostCalls, type HostFacts, hostCalls, pairRoute } from "@rejoin/link";
import { newHostKey } from "@rejoin/link/node";
import { systemClock } from "@rejoin/protocol";
import type { Settings } from "../settings.ts";
import { rejoinOn } from "./rejoin.ts";
import { type Database, launchRejoin } from "./rejoin-server.ts";
import type { Address, Server, System, Writer } from "./system.ts";

const AGENT_ID = "scripted";
const FACTS: HostFacts = {
  build: "",
  variables: "",
  instance: "",
  home: "/",
  roots: [],
  agents: [],
  panesUnavailable: null,
};
/** The only calls that a server makes of it here. */
const HANDLERS = {
  findFolders: async ({ paths }) => paths.map((path) => ({ path, exists: true, isForbidden: false })),
  findProject: async () => null,
} satisfies Partial<Handlers<HostCalls>> as unknown as Handlers<HostCalls>;

/** Each conversation is on one paired host, in a turn that never ends. */
async function launch(database: Database, settings: Settings): Promise<Server> {
  const server = await launchRejoin(database, settings);
  const { process: rejoin } = server;
  const key = newHostKey();
  try {
    // The command is never run.
    await rejoin.api("PUT", `/coding-agents/${AGENT_ID}`, { label: "Scripted", command: "true" });
    const { token } = await rejoin.api("POST", "/hosts", { name: "bench" });
    const { id: hostId } = await new Api({ url: rejoin.url }).callRoute(pairRoute, { token, key });
    return {
      ...server,
      address: { ...server.address, host: { key, spoolFolder: join(rejoin.home, "spool") } },
      async create(id) {
        await rejoin.create({ id, agent: AGENT_ID, hostId });
        await rejoin.api("POST", `/conversations/${id}/prompts`, { id: "prompt", text: "Go on." });
      },
    };
  } catch (error) {
    await server.destroy();
    throw error;
  }
}

/** What one agent has yet to say. */
class Script {
  readonly #events: AgentEvent[] = [];
  #wake: (() => void) | undefined;

  add(event: AgentEvent): void {
    this.#events.push(event);
    this.#wake?.();
  }

  async *play(): AsyncIterable<AgentEvent> {
    for (;;) {
      for (let event = this.#events.shift(); event; event = this.#events.shift()) yield event;
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
  }
}

/** A host's own link, turns and spools, with its V8 flags. Only its agents are stand-ins. */
async function openWriter({ url, host }: Address): Promise<Writer> {
  assert(host);
  // Only now, so that the other systems' processes do not load it.
  const { dialer, MAX_GATHER_MS, TurnRuns, Uplink, V8_FLAGS } = await import("@rejoin/host");
  for (const { flag, forNode } of V8_FLAGS) if (process.versions.node.startsWith(forNode)) setFlagsFromString(flag);
  const onError = (error: unknown): void => process.nextTick(() => assert.fail(error as Error));
  const scripts = new Map<string, Script>();
  const scriptOf = (id: string): Script => scripts.get(id) ?? (scripts.set(id, new Script()).get(id) as Script);

  const server = new Uplink(dialer({ findServer: () => url, key: host.key, maxBackoffMs: 1000 }));
  const turns = new TurnRuns({
    server,
    onError,
    clock: systemClock,
    spoolFolder: host.spoolFolder,
    maxGatherMs: MAX_GATHER_MS,
    findAgent: async () => (request) => scriptOf(request.conversationId).play(),
  });
  const { connection } = server;
  server.ordered.add((orders) => turns.obey(orders.turns));
  server.lost.add(() => onError(new Error("The host has lost its link.")));
  turns.delivered.add(() => onError(new Error("A turn has ended.")));
  connection.opened.add(() => connection.send({ type: "hello", facts: FACTS }));
  connection.frames.add(async (frame) => {
    if (frame.type === "call") connection.send(await answerCall(frame, hostCalls, HANDLERS, onError));
  });
  connection.start();
  await server.linked.next();
  return {
    write: (id, { text, messageId }) => scriptOf(id).add({ type: "delta", kind: "text", text, key: messageId }),
    // An agent does not hear what has been stored. A round still lasts until the readers have it all.
    flush: async () => {},
  };
}

export function rejoinThroughHostOn(database: Database): System {
  return { launch: (settings) => launch(database, settings), openWriter, lightReader: rejoinOn(database).lightReader };
}
