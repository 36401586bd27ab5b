// Headless Chromium has no on-screen keyboard, so these tests do to the page what each kind of browser does for one.
import { realpathSync } from "node:fs";
import { numbered } from "@rejoin/testing";
import { expect, test } from "./fixtures.ts";

const SCREENS = {
  upright: { width: 390, height: 750, keyboard: 340 },
  // What Safari's bar and keyboard leave of an iPhone on its side.
  "on its side": { width: 844, height: 340, keyboard: 200 },
};

/** Each leaves `height` pixels in sight, and gives the top of them. */
const KEYBOARDS = {
  /** Android honours `interactive-widget`. The resize is real. */
  async "shrinks the page"(page, { width }, height) {
    await page.setViewportSize({ width, height });
    return 0;
  },
  /** iOS. Chromium cannot be made to do this, so what `visualViewport` reports is replaced, and its events are made up. */
  async "covers and pans the page"(page, screen, height) {
    const offsetTop = Math.round((screen.height - height) * 0.6);
    await page.evaluate(
      (steps) => {
        for (const [type, name, value] of steps) {
          Object.defineProperty(visualViewport, name, { value, configurable: true });
          visualViewport.dispatchEvent(new Event(type));
        }
      },
      [
        ["resize", "height", height],
        ["scroll", "offsetTop", offsetTop],
      ],
    );
    return offsetTop;
  },
};

async function expectBetween(locator, top, bottom) {
  await expect(async () => {
    const { y, height } = await locator.boundingBox();
    expect(Math.round(y)).toBeGreaterThanOrEqual(top);
    expect(Math.round(y + height)).toBeLessThanOrEqual(bottom);
  }).toPass({ timeout: 10_000 });
}

for (const [posture, screen] of Object.entries(SCREENS)) {
  for (const [behaviour, leave] of Object.entries(KEYBOARDS)) {
    test(`${posture}, a keyboard that ${behaviour} hides nothing that is typed into @phone-only`, async ({
      chat,
      page,
      server,
    }) => {
      const whileTyping = async (field, text, ...others) => {
        await field.focus();
        const height = screen.height - screen.keyboard;
        const top = await leave(page, screen, height);
        await page.keyboard.insertText(text);
        for (const locator of others) await expectBetween(locator, top, top + height);
        await field.blur();
        await leave(page, screen, screen.height);
      };
      const lines = "A line\n".repeat(30);
      await page.setViewportSize({ width: screen.width, height: screen.height });
      const id = await server.create({ title: "Sought", agent: "demo", workspace: realpathSync(server.home) });
      await server.write(id, ...numbered(30));

      await chat.goto("/");
      await whileTyping(chat.composer, lines, chat.composer, chat.button("Send"));

      await chat.open(id);
      await whileTyping(chat.composer, "Short", chat.composer, chat.message("m30").locator("footer"));
      await whileTyping(chat.composer, lines, chat.composer, chat.button("Send"));
      await expectBetween(chat.button("Send"), screen.height - 80, screen.height);
      await expectBetween(page.getByRole("heading", { level: 1 }), 0, 52);

      await page.keyboard.press("Control+k");
      const box = page.getByRole("combobox", { name: "Search" });
      await whileTyping(box, "Sought", box, page.getByRole("listbox"));
      await chat.button("Close").click();

      await chat.button("Terminal").click();
      await expect(page.locator(".xterm-rows")).toContainText(/[$#]/);
      const input = page.getByRole("textbox", { name: "Terminal input" });
      await whileTyping(input, "ls", page.getByRole("toolbar", { name: "Keys" }), page.locator(".xterm-screen"));
    });
  }
}

test("zooming in moves nothing @phone-only", async ({ chat, page, server }) => {
  await chat.open(await server.create({ agent: "demo" }));
  const layout = () =>
    page.evaluate(() => {
      const { offsetHeight, offsetTop } = document.querySelector("main").parentElement;
      return { offsetHeight, offsetTop };
    });
  const before = await layout();
  const devtools = await page.context().newCDPSession(page);
  await page.evaluate(() => visualViewport.addEventListener("resize", () => Object.assign(window, { zoomed: true })));
  await devtools.send("Emulation.setPageScaleFactor", { pageScaleFactor: 2.5 });
  await page.waitForFunction(() => window.zoomed && visualViewport.scale === 2.5);
  await devtools.send("Input.synthesizeScrollGesture", { x: 80, y: 250, yDistance: -150, gestureSourceType: "mouse" });
  await page.waitForFunction(() => visualViewport.offsetTop > 0);
  expect(await layout()).toEqual(before);
});

test("an installed app keeps clear of the notch, and of the home bar until a keyboard covers that @phone-only", async ({
  chat,
  page,
  server,
}) => {
  const devtools = await page.context().newCDPSession(page);
  const screen = page.viewportSize();
  await chat.open(await server.create({ agent: "demo" }));
  await devtools.send("Emulation.setSafeAreaInsetsOverride", { insets: { top: 59, left: 20, right: 20, bottom: 34 } });
  const expectSafe = async (locator) => {
    await expectBetween(locator, 59, screen.height - 34);
    const { x, width } = await locator.boundingBox();
    expect([x >= 20, x + width <= screen.width - 20]).toEqual([true, true]);
  };
  for (const name of ["Conversations", "Conversation options", "Send"]) await expectSafe(chat.button(name));

  const list = await chat.list();
  for (const locator of [list.locator("img"), list.getByRole("link", { name: "Settings" })]) await expectSafe(locator);
  await list.getByRole("button", { name: "Search" }).click();
  await expectSafe(chat.button("Close"));
  await chat.button("Close").click();

  const top = await KEYBOARDS["covers and pans the page"](page, screen, 400);
  await expectBetween(chat.button("Send"), top + 400 - 70, top + 400);
});
