import { TestPostgres } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "./open-store.ts";

test("sslmode means what it does to psql, given a self-signed certificate", async () => {
  const postgres = await TestPostgres.startWithTls();
  onTestFinished(() => postgres.destroy());
  const open = async (query) => (await openStore({ url: `${postgres.url}?${query}` })).close();
  for (const query of ["sslmode=require", "sslmode=prefer&application_name=x", "sslmode=no-verify"]) await open(query);
  await expect(open("sslmode=verify-full")).rejects.toThrow(/self-signed/);
  await expect(open("sslmode=disable")).rejects.toThrow(/no encryption/);
});
