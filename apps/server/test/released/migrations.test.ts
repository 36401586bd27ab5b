import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { migrationsIn } from "../../scripts/record-release/recording.ts";
import { RELEASES, readRecorded } from "./released-data.ts";

const today = migrationsIn(fileURLToPath(new URL("../../../..", import.meta.url)));

test.for(RELEASES)("the migrations of release %s have not changed", (release) => {
  const released = readRecorded(release, "migrations.json");
  expect(today.slice(0, released.length)).toEqual(released);
});

// Drizzle runs every migration on a new database, but on an old one only those dated after the last that it ran.
test("each migration is dated after the one before", () => {
  expect(today.filter(({ when }, index) => index > 0 && when <= today[index - 1].when)).toEqual([]);
});
