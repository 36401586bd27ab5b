import { ManualClock } from "@rejoin/testing";
import { expect, test } from "vitest";
import { StateMachine } from "../src/state-machine.ts";
import { requester } from "../src/timing.ts";

test("however many requests have failed, a lost reply is waited for a minute at most", () => {
  const clock = new ManualClock();
  let signal;
  const request = requester(new StateMachine({ name: "sending" }, clock, () => {}).stay(), 10);
  void request((patience) => new Promise(() => ({ signal } = patience)));
  clock.advance(59_000);
  expect(signal.aborted).toBe(false);
  clock.advance(1000);
  expect(signal.aborted).toBe(true);
});
