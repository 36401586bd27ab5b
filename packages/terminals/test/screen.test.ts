import { TestScreen } from "@rejoin/testing";
import { expect, test } from "vitest";
import { Screen } from "../src/screen.ts";

const SIZE = { cols: 100, rows: 30 };
const write = (target, data) => new Promise((drawn) => target.write(data, drawn));

/** One viewer sees it all. The other joins between the two parts. */
async function bothViews(before, after) {
  const screen = new Screen(SIZE, () => {});
  const [early, late] = [new TestScreen(), new TestScreen()];
  await write(screen, before);
  await write(early.terminal, before + after);
  await write(late.terminal, screen.snapshot() + after);
  return [early, late].map(({ text, terminal }) => {
    const { type, cursorX, cursorY } = terminal.buffer.active;
    return { text, type, cursorX, cursorY, modes: terminal.modes };
  });
}

test.each([
  ["a prompt", "one\r\ntwo\r\n$ ", "ls"],
  ["a full-screen program", "shell\r\n\x1b[?1049h\x1b[?1h\x1b[?2004h\x1b[5;5H漢字", "!"],
  ["the shell under it", "shell\r\n\x1b[?1049h\x1b[5;5Hfull", "\x1b[?1049lback"],
  ["a scroll region", "\x1b[?1049hhead\x1b[30;1Hfoot\x1b[2;4r\x1b[4;1Ha", "\r\nb\r\nc\r\nd\r\ne"],
  ["a sequence that is cut in two", "plain \x1b[3", "1mred"],
  ["a title that is cut in two", "plain \x1b]0;my ti", "tle\x07after"],
])("a viewer that joins late has %s", async (_, before, after) => {
  const [early, late] = await bothViews(before, after);
  expect(late).toEqual(early);
});

test("the screen answers a program's questions", async () => {
  const replies = [];
  await write(new Screen(SIZE, (reply) => replies.push(reply)), "\x1b[3;7H\x1b[6n");
  expect(replies).toEqual(["\x1b[3;7R"]);
});
