import { readdirSync } from "node:fs";
import { makePng } from "@rejoin/testing";
import { pick, pngFile, textFile, trayIn } from "../attachments.ts";
import { expect } from "../fixtures.ts";
import { answer, startChat, test } from "./rig.ts";

for (const [agent, label] of Object.entries({ claude: "Claude Code", codex: "Codex" })) {
  test(`${label} passes attachments on to its provider`, async ({ chat, page, server, provider }) => {
    test.skip(agent === "claude" && !process.env.REJOIN_TEST_ISOLATED, "It is run only where it can reach no network.");
    const { id, workspace } = await startChat({ chat, page, server }, agent, "Hello.");
    await answer(chat, provider, "Ready.");

    const png = makePng(200, 200);
    await pick(chat, pngFile("shot.png", png));
    await chat.button("Send").click();
    expect((await answer(chat, provider, "It is noise.")).includes(png.toString("base64"))).toBe(true);

    const buffer = Buffer.from("\0egret");
    await pick(chat, [textFile("notes.txt", "The word is heron."), { name: "my data.bin", mimeType: "", buffer }]);
    await expect(trayIn(page).getByRole("listitem")).toHaveCount(2);
    await chat.send("Read these.");
    const call = await provider.calls.take();
    expect(call.body.includes("The word is heron.")).toBe(true);
    const [, path] = /file:\/\/(\/[^\s")]+my_data\.bin)/.exec(call.body);
    // An agent may ask before it reads outside its workspace.
    await page.addLocatorHandler(page.getByRole("button", { name: /^(Allow|Yes|Yes, proceed)$/ }), (allow) =>
      allow.click(),
    );
    provider.answerAll = (next) => next.say(next.body.includes("egret") ? "I have read it." : "I could not.").finish();
    call.finish(`tail -c 5 ${path}`);
    await expect(chat.transcript.getByText("I have read it.")).toBeVisible();
    await expect(chat.button("Stop")).toBeHidden();
    expect(readdirSync(workspace)).toEqual([]);

    // The agent's transcript has these prompts too, and they must not be shown a second time.
    await server.api("POST", `/conversations/${id}/session/release`);
    expect((await server.messages(id)).filter(({ role }) => role === "user")).toHaveLength(3);
  });
}
