import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { MAX_CHUNK_BYTES } from "@rejoin/protocol";
import { ClaudeLines, jsonl } from "@rejoin/testing";
import { pack } from "@rejoin/transcripts";
import { expect, test } from "vitest";
import { pathsByRequest } from "../../transcripts/src/chunks.ts";
import { startRig } from "./rig.ts";

const PROXY_LIMIT = 1_000_000;
const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));
const image = (bytes) => jsonl({ type: "padding", data: randomBytes(bytes).toString("base64") });

async function startBehindProxy() {
  const rig = await startRig();
  const lines = new ClaudeLines();
  rig.intercept = (_, input) => expect(sizeOf(input)).toBeLessThan(PROXY_LIMIT);
  return { rig, lines, path: rig.claudeFile(`${lines.id}.jsonl`, lines.chat("first", "ok")) };
}

test("an image passes a proxy's limit, in an import and in the copy that Replace saves", async () => {
  const { rig, lines, path } = await startBehindProxy();
  appendFileSync(path, jsonl({ type: "padding", text: "x".repeat(MAX_CHUNK_BYTES) }) + image(1.2e6));
  const sidecar = rig.claudeFile(`${lines.id}/tool-results/shot.png`, randomBytes(1.2e6));
  const originals = [readFileSync(path), readFileSync(sidecar)];
  expect((await rig.import()).failed).toEqual([]);
  expect(rig.calls.find(({ chunk }) => chunk).chunk.size).toBe(MAX_CHUNK_BYTES);

  writeFileSync(path, randomBytes(1.2e6));
  rmSync(sidecar);
  await rig.restore(lines.id, { replace: true });
  expect([path, sidecar].map((file, index) => readFileSync(file).equals(originals[index]))).toEqual([true, true]);
});

test("a file whose stored chunk is too large for the proxy is continued, and restored", async () => {
  const { rig, lines, path } = await startBehindProxy();
  await rig.import();
  const { file, revision, chunk } = rig.calls.find(({ chunk }) => chunk);
  appendFileSync(path, image(1e6));
  const large = await pack(chunk.size, readFileSync(path).subarray(chunk.size, chunk.size + MAX_CHUNK_BYTES));
  await rig.importers.saveFile({ file, revision, held: chunk.size, chunk: large });
  expect((await rig.import()).failed).toEqual([]);

  const original = readFileSync(path);
  rmSync(path);
  await rig.restore(lines.id);
  expect([readFileSync(path).equals(original), (await rig.transcript(lines.id)).revisions.length]).toEqual([true, 1]);
});

test.each([10, 1300])("paths of %i characters are sent in lists that the route and a proxy take", (length) => {
  const paths = Array.from({ length: 2500 }, (_, n) => `${n}`.padEnd(length, "東"));
  const lists = [...pathsByRequest(paths)];
  expect(lists.flat()).toEqual(paths);
  expect(lists.filter((list) => list.length > 1000 || sizeOf(list) > PROXY_LIMIT)).toEqual([]);
});
