import { createDatabase, ManualClock } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { LOCAL_PATIENCE_MS } from "../../../packages/hosts/src/registry.ts";
import { startServerSide } from "./pair.ts";

test("a request waits only once for a server's own host that does not come", async () => {
  const clock = new ManualClock();
  const { hosts, close } = await startServerSide({ url: await createDatabase(), clock });
  onTestFinished(close);
  hosts.registry.localVariables = "kept by this server";
  const listing = hosts.transcripts.listRoots(await hosts.registry.get());
  clock.advance(LOCAL_PATIENCE_MS);
  expect(await listing).toEqual({ asked: false, roots: [] });
});
