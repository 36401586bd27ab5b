import { expect, test } from "vitest";
import { carriedVariables, lastingProgram } from "../src/service/surroundings.ts";

test("only settings, folders and the variables that are named are taken from the shell", () => {
  const env = {
    PATH: "/a:.:/b:/a",
    REJOIN_MODEL: "m",
    REJOIN_MODEL_KEY: " ",
    CODEX_HOME: "/c",
    ONE_KEY: "1",
    OTHER_KEY: "2",
  };
  expect(carriedVariables(env, ["ONE_KEY"])).toEqual({
    PATH: "/a:/b",
    REJOIN_MODEL: "m",
    CODEX_HOME: "/c",
    ONE_KEY: "1",
  });
});

test("a service is never tied to a folder that an upgrade or a clean-up removes", () => {
  expect(() => lastingProgram("/usr/bin/node", "/home/a/.npm/_npx/1f/node_modules/rejoin/rejoin.js")).toThrow("cache");
  expect(lastingProgram("/opt/homebrew/Cellar/node@22/22.1.0/bin/node", "/r.js")).toEqual([
    "/opt/homebrew/opt/node@22/bin/node",
    "/r.js",
  ]);
});
