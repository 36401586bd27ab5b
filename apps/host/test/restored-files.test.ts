import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

/** A conversation in which the agent has written one file in each of two turns. */
async function startEdited() {
  const rig = await startCoding();
  const git = process.env.PATH.split(":").map((folder) => join(folder, "git"));
  symlinkSync(git.find(existsSync), join(rig.bin, "git"));
  const chat = await rig.create();
  const turnIds = [];
  for (const name of ["first.txt", "second.txt"]) {
    const prompt = await chat.prompt(`Write ${name}`);
    writeFileSync(join(rig.workspace, name), "The agent's work.");
    prompt.say("Done.").finish();
    turnIds.push((await chat.until("completed")).id);
  }
  const restore = async (request) => rig.hosts.files.restoreFiles(await chat.conversation(), request);
  return { rig, chat, restore, secondId: turnIds[1] };
}

const told = (prompt) => expect.stringMatching(new RegExp(`restored.*:\nsecond\\.txt\n\n${prompt}$`, "s"));

test("the next prompt tells the agent which files were restored, and no later prompt does", async () => {
  const { rig, chat, restore, secondId } = await startEdited();
  const neighbour = await rig.create();
  await neighbour.exchange("Read second.txt", "I have.");
  await restore({ id: "back", turnId: secondId });

  expect((await chat.exchange("Go on", "Yes.")).text).toEqual(told("Go on"));
  expect((await chat.exchange("And on", "Yes.")).text).toBe("And on");
  expect(await chat.texts()).toContain("Go on");
  expect((await neighbour.exchange("Go on", "Yes.")).text).toEqual(told("Go on"));
  expect((await (await rig.create()).exchange("Hello", "Hello.")).text).toBe("Hello");
});

test("the news waits through a slash command, and through a prompt that fails", async () => {
  const { chat, restore, secondId } = await startEdited();
  await restore({ id: "back", turnId: secondId });

  expect((await chat.exchange("/cost", "Nothing.")).text).toBe("/cost");
  (await chat.prompt("Try")).fail(RequestError.internalError());
  await chat.until("failed");
  expect((await chat.exchange("Go on", "Yes.")).text).toEqual(told("Go on"));
});

test("an Undo is news only to an agent that was told of the restore", async () => {
  const { chat, restore, secondId } = await startEdited();
  await restore({ id: "back", turnId: secondId });
  await restore({ id: "undo", undoes: "back" });
  expect((await chat.exchange("Go on", "Yes.")).text).toBe("Go on");

  await restore({ id: "again", turnId: secondId });
  await chat.exchange("And on", "Yes.");
  await restore({ id: "undo-again", undoes: "again" });
  expect((await chat.exchange("Once more", "Yes.")).text).toEqual(told("Once more"));
});

test("a restore that was undone is no news, even if the file has changed again", async () => {
  const { rig, chat, restore, secondId } = await startEdited();
  await restore({ id: "back", turnId: secondId });
  await restore({ id: "undo", undoes: "back" });
  writeFileSync(join(rig.workspace, "second.txt"), "Somebody else's work.");
  expect((await chat.exchange("Go on", "Yes.")).text).toBe("Go on");
});
