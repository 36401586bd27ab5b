import { createServer } from "node:http";
import { Inbox, listenOnLoopback, ManualClock } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { Api } from "../src/api.ts";
import { unlessSilent } from "../src/timing.ts";

test.each([
  ["that keeps coming is waited for, however long it takes", 900, { projects: [] }],
  ["that stops is given up", 1000, "upstream_failure"],
])("a reply %s", async (_, gapMs, outcome) => {
  const [responses, progress, clock] = [new Inbox(), new Inbox(), new ManualClock()];
  const http = createServer((_, response) => responses.push(response));
  const api = new Api({ url: `http://127.0.0.1:${await listenOnLoopback(http)}` });
  onTestFinished(() => http.close().closeAllConnections());
  const call = unlessSilent(clock, 1000, ({ signal, onProgress }) =>
    api.call("listProjects", {}, { signal, onProgress: () => [onProgress(), progress.push(0)] }),
  ).catch(({ code }) => code);
  const response = await responses.take();
  response.flushHeaders();
  await progress.take();
  for (const part of ['{"proj', 'ects":', "[]}"]) {
    clock.advance(gapMs);
    response.write(part);
    await Promise.race([progress.take(), call]);
  }
  response.end();
  expect(await call).toEqual(outcome);
});
