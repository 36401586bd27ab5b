import { expect, test } from "vitest";
import { soak } from "../src/soak/soak.ts";

// Seven kills are one round, which has every kind of blow.
const ROUND = { kills: 7, seed: 1 };

test("no acknowledged write is lost or repeated as gateways and their database are killed", async () => {
  const { counts, faults } = await soak(ROUND);
  expect(faults).toEqual([]);
  expect(counts).toMatchObject({ gatewayKills: 5, databaseKills: 2 });
  expect(Math.min(counts.resent, counts.resumed)).toBeGreaterThan(0);
});

test("the soak catches a database that loses its last few commits", async () => {
  const { faults } = await soak({ ...ROUND, sabotage: true });
  expect(faults[0]).toMatch(/acknowledged, and then: .*producer|resumed as replaced \(unknown_history\)/i);
});
