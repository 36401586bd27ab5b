import { type AgentPrompt, MockAgent, TestServer } from "@rejoin/testing";

const AGENT_ID = "scripted";

interface Answering {
  conversationId: string;
  /** The agent's end of the turn. */
  agent: AgentPrompt;
}

export interface Rig {
  server: TestServer;
  /** In a new conversation, by default on the server's own host. */
  beginTurn(hostId?: string): Promise<Answering>;
}

/** A fresh server on the embedded database, and a coding agent that says what the benchmark has it say. */
export async function withRig(work: (rig: Rig) => Promise<void>): Promise<void> {
  const [server, mock] = await Promise.all([TestServer.start(), MockAgent.start()]);
  const beginTurn = async (hostId?: string): Promise<Answering> => {
    const conversationId = await server.create({ agent: AGENT_ID, hostId });
    await server.api("POST", `/conversations/${conversationId}/prompts`, { id: "prompt", text: "Go on." });
    return { conversationId, agent: await mock.prompts.take() };
  };
  try {
    await server.api("PUT", `/coding-agents/${AGENT_ID}`, { label: "Scripted", command: mock.command });
    await work({ server, beginTurn });
  } finally {
    await server.destroy("SIGTERM");
    mock.close();
  }
}

/** Gives the id of a pane that runs a plain shell. */
export async function openPane(server: TestServer, conversationId: string): Promise<string> {
  return (await server.api("POST", `/conversations/${conversationId}/panes`, { pane: "main" })).pane.id;
}
