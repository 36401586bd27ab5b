import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { type TestServer, texts } from "@rejoin/testing";
import { markdownAnswer } from "../markdown-answer.ts";
import { median } from "../measure.ts";
import type { Report } from "../report.ts";
import { probe, withProbedPage } from "../speed/browser/probed-page.ts";
import type { Settings } from "../speed/settings.ts";
import { until } from "../until.ts";
import { type Rig, withRig } from "./rig.ts";

/** Ten minutes at 50 tokens a second. */
const TOKENS = 30_000;
const TOKEN_LENGTH = 5;
/** Each is a tool call and then a message, since the page folds one message of this length. */
const STEPS = 20;
const LAST_WORD = "Finis";
/** By then the page waits as long between two tries as it ever will. */
const LONG_OUTAGE_MS = 35_000;
const POLL_MS = 10;

interface Return {
  storedMs: number;
  shownMs: number;
}

export function benchSpool(report: Report, { rounds }: Settings): Promise<void> {
  return withRig((rig) =>
    withProbedPage(rig.server, async (page) => {
      const [woken, alone]: [Return[], Return[]] = [[], []];
      while (woken.length < rounds) woken.push(await spoolAndReturn(rig, page, true));
      while (alone.length < rounds) alone.push(await spoolAndReturn(rig, page, false));
      const shown = (returns: Return[]): number => median(returns.map(({ shownMs }) => shownMs));
      report.figure(`${TOKENS} spooled tokens, until stored`, median(alone.map(({ storedMs }) => storedMs)), "ms");
      report.figure("Until on a page that is woken as the server is ready", shown(woken), "ms", { under: 2000 });
      report.figure("Until on a page that is left to its backoff", shown(alone), "ms", { under: 2000 });
    }),
  );
}

async function spoolAndReturn({ server, beginTurn }: Rig, page: Page, isWoken: boolean): Promise<Return> {
  const { conversationId, agent } = await beginTurn();
  const stepLength = (TOKENS * TOKEN_LENGTH) / STEPS;
  const text = markdownAnswer(stepLength).slice(0, stepLength);
  const first = "Here it is.";
  agent.say(first);
  await page.goto(`${server.url}/c/${conversationId}`);
  await page.getByText(first).waitFor();

  await server.stop("SIGKILL");
  const outage = sleep(isWoken ? 0 : LONG_OUTAGE_MS);
  for (let step = 0; step < STEPS; step++) {
    agent.update({ sessionUpdate: "tool_call", toolCallId: `${step}`, title: "Read a file", status: "completed" });
    for (let at = 0; at < text.length; at += TOKEN_LENGTH) agent.say(text.slice(at, at + TOKEN_LENGTH));
  }
  agent.say(` ${LAST_WORD}`).finish();
  assert.ok(await until(() => hasSpooledEnding(server), 120_000), "The host did not spool the answer.");
  await outage;

  const started = server.start();
  const readyAt = await untilReady(server);
  const [storedAt, shownAt] = await Promise.all([
    untilCompleted(server, conversationId),
    (isWoken ? probe(page, "signalOnline") : Promise.resolve()).then(() => probe(page, "untilShown", LAST_WORD)),
  ]);
  await started;
  const said = (await server.messages(conversationId)).filter(({ role, kind }) => role !== "user" && kind === "text");
  assert.equal(texts(said).join(""), `${first}${text.repeat(STEPS)} ${LAST_WORD}`, "The store lacks what was said.");
  return { storedMs: storedAt - readyAt, shownMs: shownAt - readyAt };
}

function hasSpooledEnding({ dataDir }: TestServer): boolean {
  const folder = join(dataDir, "spool", "local");
  return readdirSync(folder).some((name) => readFileSync(join(folder, name), "utf8").includes('{"status":"completed"'));
}

/** When it first answers a request. */
async function untilReady({ url }: TestServer): Promise<number> {
  while (!(await fetch(`${url}/healthz`).catch(() => null))) await sleep(POLL_MS);
  return Date.now();
}

async function untilCompleted(server: TestServer, conversationId: string): Promise<number> {
  while ((await server.turns(conversationId))[0]?.status === "running") await sleep(5 * POLL_MS);
  return Date.now();
}
