import { expect } from "@playwright/test";
import { By } from "selenium-webdriver";

export const STATUS = "[aria-label=Connection]";
export const MESSAGES = "[aria-label=Transcript] [data-message-id]";
export const UNSENT = "[aria-label='Unsent prompt']";
const OUTSIDE_THE_APP = "/api/v1/session";

/** Runs in the page. WebDriver has no events, so errors are noted there and asked for before it goes. */
function noteErrors() {
  window.errors = [];
  const note = (error) => window.errors.push(`${error} ${error?.stack ?? ""}`);
  // One with no `error` is the browser's own notice, such as that a ResizeObserver's next call waits for a frame.
  addEventListener("error", ({ error }) => error && note(error));
  addEventListener("unhandledrejection", ({ reason }) => note(reason));
  console.error = note;
}

/** The page, as a person uses it, through WebDriver. Every method is about the current tab or frame. */
export class DrivenPage {
  constructor(driver, network) {
    this.driver = driver;
    this.network = network;
  }

  evaluate = (script, ...args) => this.driver.executeScript(script, ...args);

  /** Polls the texts of the visible elements that match. */
  expectTexts(selector) {
    const read = (all) =>
      [...document.querySelectorAll(all)].filter((one) => one.checkVisibility()).map((one) => one.textContent.trim());
    return expect.poll(() => this.evaluate(read, selector), { message: selector, intervals: [100] });
  }

  /** There is one element for each of the texts, which has that text in it. */
  shows = (selector, ...texts) =>
    this.expectTexts(selector).toEqual(texts.map((text) => expect.stringContaining(text)));

  async expectNoErrors() {
    await this.driver.switchTo().defaultContent();
    expect(await this.evaluate(() => window.errors ?? [])).toEqual([]);
  }

  async #navigate(go) {
    await this.expectNoErrors();
    await go();
    await this.evaluate(noteErrors);
  }

  goto = (path) => this.#navigate(() => this.driver.get(this.network.url + path));
  reload = () => this.#navigate(() => this.driver.navigate().refresh());

  /** Ends the page, where following a link would keep it for the Back button. */
  async leave() {
    await this.expectNoErrors();
    await this.evaluate((path) => location.replace(path), OUTSIDE_THE_APP);
    await this.shows("main");
  }

  /** From a page that is not the app's, so that the app's first visit is the test's own. */
  async signIn(link) {
    await this.goto(OUTSIDE_THE_APP);
    const post = (code) =>
      fetch("/api/v1/session", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ code }),
      }).then(({ ok }) => ok);
    expect(await this.evaluate(post, link.split("#")[1])).toBe(true);
  }

  async open(id) {
    await this.goto(`/c/${id}`);
    await this.shows(STATUS, "Live");
  }

  /** By script, since WebKit's driver can hang on a click while a panel is open. */
  press(name) {
    const click = (wanted) => {
      const isNamed = (one) => (one.getAttribute("aria-label") ?? one.textContent.trim()) === wanted;
      const button = [...document.querySelectorAll("button:enabled")].find(
        (one) => one.checkVisibility() && isNamed(one),
      );
      button?.click();
      return Boolean(button);
    };
    return expect.poll(() => this.evaluate(click, name), { message: `The button "${name}"` }).toBe(true);
  }

  async send(text) {
    await this.shows("textarea", "");
    await this.driver.findElement(By.css("textarea")).sendKeys(text);
    await this.press("Send");
  }

  async goOffline() {
    this.network.cut();
    await this.shows(STATUS, "Offline");
  }

  async comeBack() {
    this.network.restore();
    await this.evaluate(() => window.dispatchEvent(new Event("online")));
  }

  /** Moves the page's time of day on, as a sleep does, with no timer firing. */
  oversleep(ms) {
    return this.evaluate((by) => {
      const now = Date.now;
      Date.now = () => now() + by;
    }, ms);
  }

  async openPanel(title) {
    await this.press("Panels");
    await this.press(title);
    await this.shows(`iframe[title="${title}"]`, "");
  }

  async inPanel(work) {
    await this.driver.switchTo().frame(await this.driver.findElement(By.css("iframe")));
    await work();
    await this.driver.switchTo().defaultContent();
  }

  openTab = () => this.driver.switchTo().newWindow("tab");

  /** Goes on in the other tab. */
  async closeTab() {
    await this.expectNoErrors();
    await this.driver.close();
    await this.driver.switchTo().window((await this.driver.getAllWindowHandles())[0]);
  }
}
