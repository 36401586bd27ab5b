import { expect, test } from "vitest";
import { compare } from "../src/soak/soak.ts";

test("the soak catches text that is lost, repeated or made up", () => {
  for (const held of [{}, { m: "1," }, { m: "1,2,2," }, { m: "1,2,", n: "" }]) {
    expect(compare("It", new Map(Object.entries(held)), new Map([["m", "1,2,"]]))).toHaveLength(1);
  }
});
