// Playwright drives only its own builds of WebKit and Firefox. These are the system's, through WebDriver.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect } from "@playwright/test";
import { endChild, freePort, makeScratchFolder, removeFolder } from "@rejoin/testing";
import { WebDriver } from "selenium-webdriver";
import { Executor, HttpClient } from "selenium-webdriver/http/index.js";

const SIZE = { width: 1280, height: 800 };

const BROWSERS = {
  webkit: {
    driver: process.env.REJOIN_TEST_WEBKITDRIVER ?? "WebKitWebDriver",
    needsDisplay: true,
    // The driver knows where its own MiniBrowser is.
    capabilities: {},
  },
  firefox: {
    driver: process.env.REJOIN_TEST_GECKODRIVER ?? "geckodriver",
    capabilities: { "moz:firefoxOptions": { args: ["-headless"], prefs: { "devtools.jsonview.enabled": false } } },
  },
};

/** In a process group of its own, so that a browser that hangs ends with its driver. */
async function start(cleanUps, program, args, options) {
  const child = spawn(program, args, { stdio: "ignore", detached: true, ...options });
  await once(child, "spawn").catch(() => {
    throw new Error(`${program} could not be started. docs/contributing.md says what to install.`);
  });
  const endGroup = () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid, "SIGTERM");
  // A fixture that runs out of time is never finished.
  process.once("exit", endGroup);
  cleanUps.push(async () => {
    process.off("exit", endGroup);
    endGroup();
    await endChild(child, "SIGTERM");
  });
  return child;
}

/** WebKitGTK has no headless mode. */
async function startDisplay(cleanUps, env) {
  const args = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", `${SIZE.width}x${SIZE.height}x24`];
  const xvfb = await start(cleanUps, "Xvfb", args, { env, stdio: ["ignore", "pipe", "ignore"] });
  return `:${String(await once(xvfb.stdout, "data")).trim()}`;
}

/** Lends out a new browser, which has a scratch home and a clean environment. */
export async function withBrowser(name, work) {
  const { driver: program, needsDisplay, capabilities } = BROWSERS[name];
  const home = makeScratchFolder();
  const cleanUps = [() => removeFolder(home)];
  try {
    const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, LANG: "C.UTF-8" };
    if (needsDisplay) env.DISPLAY = await startDisplay(cleanUps, env);
    const port = await freePort();
    await start(cleanUps, program, [`--port=${port}`], { env });
    const url = `http://127.0.0.1:${port}`;
    await expect(() => fetch(`${url}/status`)).toPass({ intervals: [50], timeout: 30_000 });
    const driver = WebDriver.createSession(new Executor(new HttpClient(url)), capabilities);
    await driver.manage().window().setRect(SIZE);
    await work(driver);
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
