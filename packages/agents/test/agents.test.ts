import { PRESET_IDS } from "@rejoin/link";
import { AGENT_PACKAGES, ManualClock } from "@rejoin/testing";
import { expect, test } from "vitest";
import { PRESETS } from "../src/coding/presets.ts";
import { demoAgent } from "../src/demo-agent.ts";
import { DEMO_ANSWER } from "../src/demo-script.ts";

test("the demo carries on from where it was cut off", async () => {
  const clock = new ManualClock();
  clock.after = (_, callback) => {
    queueMicrotask(callback);
    return () => {};
  };
  const answerAfter = async (...parts) => {
    const answerSoFar = parts.map((text, index) => ({ id: `m${index}`, role: "assistant", kind: "text", text }));
    const events = [];
    for await (const event of demoAgent(clock)({ answerSoFar }, new AbortController().signal)) {
      if (event.kind === "text") events.push(event);
    }
    return { text: events.map(({ text }) => text).join(""), continues: events[0].continues };
  };
  const cut = DEMO_ANSWER.indexOf("socket.send");
  expect(await answerAfter()).toEqual({ text: DEMO_ANSWER });
  expect(await answerAfter(DEMO_ANSWER.slice(0, cut), "socket")).toEqual({
    text: DEMO_ANSWER.slice(cut + 6),
    continues: "m1",
  });
});

test("a server knows each preset by name", () => {
  expect(PRESETS.map(({ id }) => id)).toEqual(PRESET_IDS);
});

test("the adapters that Rejoin installs are those that it is tested with", () => {
  const installed = PRESETS.flatMap(({ speaks }) => (speaks.package ? `${speaks.package}@${speaks.version}` : []));
  expect(installed).toEqual(AGENT_PACKAGES.filter((name) => name.includes("-acp@")));
});
