import { expect, test } from "vitest";
import { compare, soak } from "../src/soak/soak.ts";

// Seven kills are one round, which has every kind of blow.
const ROUND = { kills: 7, seed: 1 };
const SLOW = { timeout: 240_000 };

test("no acknowledged write is lost or repeated as gateways and their database are killed", SLOW, async () => {
  const { counts, faults } = await soak(ROUND);
  expect(faults).toEqual([]);
  expect(counts).toMatchObject({ gatewayKills: 5, databaseKills: 2 });
  expect(Math.min(counts.resent, counts.resumed)).toBeGreaterThan(0);
});

test("the soak catches a database that answers a commit before writing it", SLOW, async () => {
  // Not every kill finds a commit unwritten. It stops at the first that does.
  expect((await soak({ ...ROUND, kills: 28, sabotage: true })).faults.join()).toMatch(
    /acknowledged, and then|as replaced/,
  );
});

test("the soak catches text that is lost, repeated or made up", () => {
  for (const held of [{}, { m: "1," }, { m: "1,2,2," }, { m: "1,2,", n: "" }]) {
    expect(compare("It", new Map(Object.entries(held)), new Map([["m", "1,2,"]]))).toHaveLength(1);
  }
});
