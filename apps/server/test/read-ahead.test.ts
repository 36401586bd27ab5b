import { readdirSync } from "node:fs";
import { makeScratchFolder, removeFolder } from "@rejoin/testing";
import { afterAll, expect, test } from "vitest";
import { readAhead } from "../src/backup/read-ahead.ts";

const folder = makeScratchFolder();
afterAll(() => removeFolder(folder));

test("its file has no name, and its producer is stopped once the reader has left", async () => {
  let produced;
  const chunks = readAhead(folder, (write) => {
    produced = (async () => {
      for (;;) await write(Buffer.from("more"));
    })();
    return produced;
  });
  await chunks.next();
  expect(readdirSync(folder)).toEqual([]);
  await chunks.return();
  await expect(produced).rejects.toThrow();
});
