import { expect } from "@playwright/test";

/** The page, as a person uses it. */
export class ChatPage {
  constructor(page, network) {
    this.page = page;
    this.network = network;
    // By its label and not its role, so that it can be read while a panel covers it.
    this.status = page.getByLabel("Connection");
    this.receipt = page.getByRole("status", { name: "Receipt" });
    this.transcript = page.getByRole("region", { name: "Transcript" });
    this.queue = page.getByRole("region", { name: "Queued prompts" });
    this.composer = page.getByRole("textbox", { name: "Message" });
    this.messages = this.transcript.locator("[data-message-id]");
  }

  button = (name) => this.page.getByRole("button", { name, exact: true });
  message = (id) => this.page.locator(`[data-message-id="${id}"]`);
  goto = (path) => this.page.goto(this.network.url + path);

  async open(id) {
    await this.goto(`/c/${id}`);
    await expect(this.status).toHaveText("Live");
  }

  /** Resolves once the page has fetched the code that its first view did without. */
  preloaded() {
    return this.page.waitForFunction(() => {
      const added = [...document.querySelectorAll("script[src]:not([defer])")];
      return added.length > 0 && added.every(({ src }) => performance.getEntriesByName(src).length > 0);
    });
  }

  async send(text) {
    await this.composer.fill(text);
    await this.button("Send").click();
  }

  /** The conversation list, which on a phone has to be opened. */
  async list() {
    await expect(this.page.getByRole("heading", { level: 1 })).toBeVisible();
    if (await this.button("Conversations").isVisible()) await this.button("Conversations").click();
    return this.page.getByRole("navigation", { name: "Conversations" });
  }

  /** Opens a panel, and gives the inside of its frame. */
  async openPanel(title) {
    await this.leavePanel();
    await this.button("Panels").click();
    await this.button(title).click();
    return this.page.frameLocator(`iframe[title="${title}"]`);
  }

  /** On a phone a panel covers the chat. One that is left open comes back a moment after a reload. */
  async leavePanel() {
    const back = this.button("Back to the chat");
    if (await back.isVisible()) await back.click();
    await expect(back).toBeHidden();
  }

  async goOffline() {
    this.network.cut();
    await expect(this.status).toHaveText("Offline");
  }

  async comeBack() {
    this.network.restore();
    await this.page.evaluate(() => window.dispatchEvent(new Event("online")));
  }

  /** Runs no script and no timer until `meanwhile` is done, as when a phone puts the browser away. */
  async frozen(meanwhile) {
    const devtools = await this.page.context().newCDPSession(this.page);
    // Headless Chromium never hides a page, and will not freeze one that is visible, so the debugger holds it instead.
    await devtools.send("Debugger.enable");
    await Promise.all([
      new Promise((paused) => devtools.once("Debugger.paused", paused)),
      devtools.send("Debugger.pause"),
    ]);
    await meanwhile((expression) => devtools.send("Runtime.evaluate", { expression }));
    await devtools.detach();
    await this.page.evaluate(() => document.dispatchEvent(new Event("resume")));
  }

  /** Resolves once nothing has moved for a few frames. */
  settled() {
    return this.transcript.evaluate(async (scroller) => {
      for (let still = 0, last = ""; still < 4; ) {
        await new Promise(requestAnimationFrame);
        const now = `${scroller.scrollTop} ${scroller.scrollHeight}`;
        still = now === last ? still + 1 : 0;
        last = now;
      }
    });
  }

  async scrollBy(pixels) {
    await this.transcript.evaluate((scroller, top) => scroller.scrollBy({ top }), pixels);
    await this.settled();
  }

  async scrollUpTo(id) {
    await expect(async () => {
      if (!(await this.message(id).count())) await this.scrollBy(-600);
      expect(await this.message(id).count()).toBe(1);
    }).toPass({ intervals: [0] });
    await this.message(id).evaluate((element) => element.scrollIntoView({ block: "center" }));
    await this.settled();
  }

  async topOf(id) {
    await this.settled();
    return Math.round((await this.message(id).boundingBox()).y);
  }

  /** Scrolls from the end up to `firstId`, and gives the exact text that each message's Copy button copies. */
  copyEveryMessage(firstId) {
    return this.transcript.evaluate(async (scroller, first) => {
      const found = new Map();
      let order = [];
      let copied;
      navigator.clipboard.writeText = async (text) => {
        copied = text;
      };
      scroller.scrollTop = scroller.scrollHeight;
      while (!found.has(first)) {
        await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        const unread = [...scroller.querySelectorAll("[data-message-id]")].filter(
          (row) => !found.has(row.dataset.messageId),
        );
        for (const row of unread) {
          row.querySelector("footer button").click();
          await Promise.resolve();
          found.set(row.dataset.messageId, copied);
        }
        order = [...unread.map((row) => row.dataset.messageId), ...order];
        scroller.scrollBy({ top: -scroller.clientHeight });
      }
      return order.map((id) => found.get(id));
    }, firstId);
  }
}
