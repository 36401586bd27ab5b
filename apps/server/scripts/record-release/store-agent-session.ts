import { expect } from "@playwright/test";
import { attachmentPath } from "@rejoin/protocol";
import { MockAgent, type TestServer } from "@rejoin/testing";
import { AGENT_PROGRAM, WORKSPACE } from "./recording.ts";

/** One turn answered, one stopped, and one held behind the stopped one. Gives the agent's own id for the session. */
export async function storeAgentSession(server: TestServer): Promise<string> {
  const agent = await MockAgent.start();
  try {
    agent.installAs(server.home, AGENT_PROGRAM);
    await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: `"$HOME/${AGENT_PROGRAM}"` });
    await server.create({ id: "coding", agent: "mock", workspace: WORKSPACE });
    const prompt = (id: string, text: string, attachments?: string[]) =>
      server.api("POST", "/conversations/coding/prompts", { id, text, attachments });

    await fetch(`${server.url}${attachmentPath("coding", "log")}?name=build.log`, {
      method: "PUT",
      headers: { authorization: `Bearer ${server.token}`, "content-type": "text/plain" },
      body: "The build failed.\n",
    });
    await prompt("answered", "Fix the build", ["log"]);
    (await agent.prompts.take()).say("Fixed.").finish();
    const { turnId } = await prompt("stopped", "Now the tests");
    const { sessionId } = await agent.prompts.take();
    await prompt("held", "Then the docs");
    await server.api("POST", "/conversations/coding/cancel", { turnId });
    await expect
      .poll(() => server.turns("coding"), { timeout: 30_000 })
      .toMatchObject([{ status: "completed" }, { status: "cancelled" }, { held: true }]);
    return sessionId;
  } finally {
    agent.close();
  }
}
