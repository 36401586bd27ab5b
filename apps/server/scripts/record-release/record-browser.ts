import { type BrowserContext, chromium, expect as expectSoon, type Page } from "@playwright/test";
import { FaultProxy, findChromium, type TestServer } from "@rejoin/testing";
import { MODEL } from "./store-settings.ts";

const expect = expectSoon.configure({ timeout: 30_000 });

type Storage = Omit<Awaited<ReturnType<BrowserContext["storageState"]>>["origins"][number], "origin">;

/** Types into the release's page, and gives what that leaves in localStorage and IndexedDB. */
export async function recordBrowser(server: TestServer): Promise<Storage> {
  const network = await FaultProxy.start(server.url);
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const context = await browser.newContext({ baseURL: network.url, serviceWorkers: "block" });
    await typeUnsentText(await context.newPage(), server, network);
    const [stored] = (await context.storageState({ indexedDB: true })).origins;
    if (!stored) throw new Error("The page stored nothing.");
    const { origin: _origin, ...storage } = stored;
    return storage;
  } finally {
    await browser.close();
    network.close();
  }
}

async function typeUnsentText(page: Page, server: TestServer, network: FaultProxy): Promise<void> {
  const composer = page.getByRole("textbox", { name: "Message" });
  const openStartPage = async (path: string, agent: string): Promise<void> => {
    await page.goto(path);
    await expect(page.getByRole("combobox", { name: "Agent" })).toHaveValue(agent);
  };
  const send = async (text: string): Promise<void> => {
    await composer.fill(text);
    await page.getByRole("button", { name: "Send", exact: true }).click();
    await expect(composer).toHaveValue("");
  };

  await server.api("PUT", "/settings/model", MODEL);
  await openStartPage(`/sign-in${new URL((await server.api("POST", "/sign-in-links")).url).hash}`, "model");
  // Or the page would learn that the model has gone, and choose another agent.
  network.failing = /^GET \S+\/agents/;
  await server.api("DELETE", "/settings/model");
  await send("Refused");
  await expect(page.getByRole("alert").filter({ hasText: "Not sent" })).toBeVisible();

  network.failing = /^POST \S+\/(prompts|conversations)$/;
  await page.goto(`/c/${await server.create({ id: "typed", title: "Typed in", agent: "demo" })}`);
  await expect(page.getByLabel("Connection")).toHaveText("Live");
  await send("Unsent first");
  await send("Unsent second");
  await composer.fill("A draft\nof two lines 🙂");

  await openStartPage("/", "demo");
  await send("Unsent in a new chat");
  await openStartPage("/", "demo");
  await composer.fill("A draft on the start page");
}
