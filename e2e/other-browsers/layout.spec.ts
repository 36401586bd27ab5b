import { reply } from "@rejoin/testing";
import { Key } from "selenium-webdriver";
import { expect } from "../fixtures.ts";
import { ALL_OF_IT, LONG_CODE, selectCode } from "../long-code.ts";
import { test } from "./fixtures.ts";

test("long code, which is drawn in parts, is selected as written", async ({ tab, server }) => {
  const id = await server.create();
  const fenced = (language) => `\`\`\`${language}\n${LONG_CODE}\n\`\`\``;
  await server.write(id, reply("plain", fenced("")), reply("coloured", fenced("ts")));
  await tab.open(id);
  await tab.expectTexts(".hljs-keyword").toContain("const");
  for (const messageId of ["plain", "coloured"]) expect(await tab.evaluate(selectCode, messageId)).toEqual(ALL_OF_IT);
});

test("search shows its results", async ({ tab, server }) => {
  const id = await server.create();
  await server.write(id, reply("m", "A ripe quince"));
  await tab.open(id);
  await tab.driver.actions().keyDown(Key.CONTROL).sendKeys("k").keyUp(Key.CONTROL).perform();
  await tab.shows("dialog input", "");
  await tab.driver.actions().sendKeys("quince").perform();
  await tab.shows("dialog [role=option]", "A ripe quince");
  const isUncovered = () => {
    const option = document.querySelector("dialog [role=option]");
    const { x, y, width, height } = option.getBoundingClientRect();
    return option.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  expect(await tab.evaluate(isUncovered)).toBe(true);
});
