import { join } from "node:path";
import { MockAgent, TestHost, TestServer } from "@rejoin/testing";
import { browserTest } from "./fixtures.ts";

/** A server of its own for each test, and a `laptop` on request. Each machine has a mock of Claude's adapter. */
export const test = browserTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async agent({}, use) {
    const agent = await MockAgent.start();
    await use(agent);
    agent.close();
  },
  async server({ agent }, use) {
    const server = await TestServer.start(withAgent(agent));
    await use(server);
    await server.destroy("SIGTERM");
  },
  async laptop({ server, agent }, use) {
    const laptop = await TestHost.add(server, "laptop", { env: withAgent(agent) });
    await use(laptop);
    await laptop.destroy();
  },
});

const withAgent = (agent) => (home) => {
  agent.installAs(join(home, "bin"), "claude-agent-acp");
  return { PATH: join(home, "bin"), SHELL: "/bin/sh" };
};

export const machinePicker = (within) => within.getByRole("combobox", { name: "Machine" });
export const section = (page, name) => page.getByRole("region", { name, exact: true });
