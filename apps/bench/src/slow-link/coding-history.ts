import type { Browser } from "@playwright/test";
import type { Op } from "@rejoin/protocol";
import { put, reply, type TestServer, turn } from "@rejoin/testing";
import { Prose } from "../prose.ts";
import { NEWEST } from "../speed/browser/probed-page.ts";

const MESSAGES_PER_TURN = 20;
const SCREENSHOT_BYTES = 300_000;

/** Real screenshots of code, each of at least 300 KB, in base64. */
export async function takeScreenshots(browser: Browser, count: number): Promise<string[]> {
  const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
  const screenshots: string[] = [];
  for (let seed = 1, length = 5000; screenshots.length < count; seed++) {
    const code = new Prose(seed).code(length);
    await page.setContent(`<pre style="columns:2;margin:0;font-size:14px;color:#235">${code}</pre>`);
    const png = await page.screenshot();
    if (png.length >= SCREENSHOT_BYTES) screenshots.push(png.toString("base64"));
    else length *= 1.2;
    if (length > 1e6) throw new Error("A screenshot will not come to 300 KB.");
  }
  await page.close();
  return screenshots;
}

export const image = (id: string, base64: string, turnId?: string): Op =>
  reply(id, "A screenshot", { turnId, kind: "image", data: { mediaType: "image/png", base64 } });

/** Turns of tool calls, edits and answers. The screenshots are in the last. */
export async function writeCodingHistory(server: TestServer, messages: number, screenshots: string[]): Promise<string> {
  const id = await server.create({ title: "Coding", workspace: server.home });
  const prose = new Prose(messages);
  for (let left = messages / MESSAGES_PER_TURN - 1; left >= 0; left--) {
    const turnId = prose.uuid();
    const steps = Array.from({ length: MESSAGES_PER_TURN - 2 }, (_, index): Op => {
      const screenshot = left === 0 && index % 4 === 3 && screenshots[(index - 3) / 4];
      if (screenshot) return image(prose.uuid(), screenshot, turnId);
      if (index % 4 === 0) return reply(prose.uuid(), prose.sentences(200), { turnId });
      const [path, callId] = [prose.path(), prose.uuid()];
      if (index % 8 === 1) {
        const data = { path, callId, oldText: prose.code(300), newText: prose.code(400) };
        return reply(prose.uuid(), "", { turnId, kind: "diff", data });
      }
      const data = {
        name: "Read",
        callId,
        state: "completed",
        input: { path },
        output: prose.code(prose.skewed(50, 8000)),
      };
      return reply(prose.uuid(), "", { turnId, kind: "tool", data });
    });
    const answer = reply(left === 0 ? NEWEST : prose.uuid(), prose.sentences(600), { turnId });
    await server.write(
      id,
      turn(turnId, "completed"),
      put(prose.uuid(), prose.sentences(120), { turnId }),
      ...steps,
      answer,
    );
  }
  return id;
}
