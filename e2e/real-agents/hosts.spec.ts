import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agentVariables, OtherNetwork, TestHost, TestServer, writeAgentSettings } from "@rejoin/testing";
import { expect } from "../fixtures.ts";
import { makeWorkspace, said, startChat, test } from "./rig.ts";

const ALLOW = /^(Allow|Yes|Yes, proceed)$/;
const PROMPT = "The word is heron.";
const WHOLE = [PROMPT, "I will write it down.", "It is written."];

for (const [agent, label] of Object.entries({ codex: "Codex", claude: "Claude Code" })) {
  test.describe(label, () => {
    test.skip(!process.env.REJOIN_TEST_ISOLATED, "It is run only where it can reach no network.");

    test("finishes a turn, with a permission in it, through a killed server", async ({
      chat,
      page,
      server,
      provider,
    }) => {
      const { id, workspace } = await startChat({ chat, page, server }, agent, PROMPT);
      const first = (await provider.calls.take()).say("I will ");
      await expect(chat.transcript.getByText("I will")).toBeVisible();
      await server.stop("SIGKILL");
      first.say("write it down.").finish("echo heron | tee word.txt");
      await server.start();
      const allow = page.getByRole("button", { name: ALLOW });
      await expect(allow).toBeVisible();

      // The request waits through another, and the turn ends during a third.
      await server.stop("SIGKILL");
      await server.start();
      expect(existsSync(join(workspace, "word.txt"))).toBe(false);
      await allow.click();
      const second = await provider.calls.take();
      await server.stop("SIGKILL");
      second.say("It is written.").finish();
      await server.start();

      await expect(chat.transcript.getByText("It is written.")).toBeVisible();
      await expectWhole(server, id, workspace);
    });

    test("does the same on a host in another network, through a cut link", async ({ provider }) => {
      const network = await OtherNetwork.start(Number(new URL(provider.url).port));
      const server = await TestServer.start({}, ["--host", "0.0.0.0"]);
      const url = `http://${network.nearAddress}:${new URL(server.url).port}`;
      const env = (home) => {
        writeAgentSettings(home, provider.url);
        return agentVariables(home, provider.url);
      };
      const laptop = await TestHost.add(server, "laptop", { url, env, launcher: network.launcher });
      try {
        const workspace = makeWorkspace(laptop);
        const id = await server.create({ agent, workspace, hostId: laptop.id });
        await server.api("POST", `/conversations/${id}/prompts`, { id: "p", text: PROMPT });
        const first = (await provider.calls.take()).say("I will ");
        await expect.poll(() => said(server, id)).toEqual([PROMPT, "I will "]);

        network.unplug();
        first.say("write it down.").finish("echo heron | tee word.txt");
        await laptop.until("offline");
        expect(await said(server, id)).toEqual([PROMPT, "I will "]);
        network.plugIn();
        const findRequest = async () => (await server.messages(id)).find(({ kind }) => kind === "permission");
        await expect.poll(findRequest, { timeout: 60_000 }).toBeDefined();

        // The answer is given while the host cannot hear it.
        network.unplug();
        const { id: requestId, data } = await findRequest();
        const optionId = data.options.find((option) => ALLOW.test(option.label)).id;
        await server.api("POST", `/conversations/${id}/permissions/${requestId}`, { optionId });
        await laptop.until("offline");
        expect(existsSync(join(workspace, "word.txt"))).toBe(false);
        network.plugIn();
        (await provider.calls.take()).say("It is written.").finish();
        await expectWhole(server, id, workspace);
      } finally {
        await laptop.destroy();
        await Promise.all([server.destroy(), network.close()]);
      }
    });
  });
}

/** Also once its transcript has been backed up, which must add no second copy of the turn. */
async function expectWhole(server, id, workspace) {
  await expect.poll(() => server.turns(id)).toMatchObject([{ status: "completed" }]);
  expect(readFileSync(join(workspace, "word.txt"), "utf8")).toBe("heron\n");
  await expect
    .poll(async () => (await server.request("POST", `/conversations/${id}/session/release`)).status)
    .toBe(200);
  expect((await server.api("GET", `/transcripts/${id}`)).disk).toBe("present");
  expect(await said(server, id)).toEqual(WHOLE);
}
