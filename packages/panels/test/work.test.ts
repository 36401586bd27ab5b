import { expect, test } from "vitest";
import { workOn } from "../src/prompt-history/work.ts";

const at = (second) => new Date(second * 1000).toISOString();
const prompt = (id, turnId, second) => ({ id, turnId, createdAt: at(second) });
const turns = new Map(
  [
    { id: "written", status: "completed", promptId: null, completedAt: at(30) },
    { id: "first", status: "completed", promptId: "p1", startedAt: at(0), completedAt: at(30) },
    { id: "second", status: "running", promptId: "p2", startedAt: at(30), completedAt: null },
    { id: "third", status: "queued", promptId: "p3", startedAt: at(20), completedAt: null },
  ].map((turn) => [turn.id, turn]),
);

test.each([
  ["until the turn ended", prompt("a", "written", 0), prompt("b", null, 99), 30_000],
  ["until the next prompt came, if that was sooner", prompt("a", "written", 0), prompt("b", "written", 10), 10_000],
  ["until the next prompt, when there is no turn", prompt("a", null, 0), prompt("b", null, 5), 5000],
  ["for a time that is unknown, with neither", prompt("a", null, 0), undefined, null],
  ["on past a prompt that only joined the queue", prompt("p1", "first", 0), prompt("p2", "second", 10), 30_000],
  ["still, while its turn runs", prompt("p2", "second", 10), prompt("p3", "third", 20), "working"],
  ["not yet, while it is queued", prompt("p3", "third", 20), undefined, "queued"],
])("the agent worked %s", (_, current, next, expected) => {
  expect(workOn(current, next, turns)).toBe(expected);
});
