import { expect, test } from "vitest";
import { soak } from "../src/soak/soak.ts";

// Five kills of gateways are one round, which has every kind of blow.
const ROUND = { kills: 5, seed: 1 };

test("no turn is interrupted, and no write or token lost or repeated, as gateways and their database are killed", async () => {
  const { counts, faults } = await soak(ROUND);
  expect(faults).toEqual([]);
  expect(counts).toMatchObject({ gatewayKills: 5, databaseKills: 2 });
  expect(Math.min(counts.resent, counts.resumed, counts.turns, counts.permissions)).toBeGreaterThan(0);
});

test("the soak catches a database that loses its last few commits", async () => {
  const { faults } = await soak({ ...ROUND, sabotage: true });
  expect(faults[0]).toMatch(/acknowledged, and then: .*producer|resumed as replaced \(unknown_history\)/i);
});
