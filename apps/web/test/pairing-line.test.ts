import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { flawOf, pairingLine } from "../src/machines/pairing-line.ts";

test.each(["https://rejoin.example", "http://[::1]:4280", "http://it's$HOME;"])("a shell reads %s as it is", (url) => {
  const line = pairingLine({ url, token: "abc" }).replace(/rejoin host$/, "printenv REJOIN_URL REJOIN_TOKEN");
  expect(execFileSync("sh", ["-c", line], { encoding: "utf8" })).toBe(`${url}\nabc\n`);
});

test.each([
  ["http://localhost:4280", "loopback"],
  ["https://127.0.0.2", "loopback"],
  ["http://[::1]:4280", "loopback"],
  ["http://192.168.1.5:4280", "unencrypted"],
  ["https://127.example", null],
])("the flaw of %s is %s", (url, flaw) => {
  expect(flawOf(url)).toBe(flaw);
});
