import { expect, test } from "vitest";
import { RejoinError, routes, validate } from "../src/index.ts";

function refusalOf(route, input) {
  try {
    validate(routes[route].input, input);
  } catch (error) {
    return error.toWire();
  }
}

test.for([
  ["followRoots", { roots: [{ agent: "pi", dir: "" }] }, "roots[0].dir", "The folder must not be empty."],
  [
    "followRoots",
    { roots: [{ agent: "?", dir: "/" }] },
    "roots[0].agent",
    "The agent must be one of: claude, codex, gemini, opencode, pi.",
  ],
  ["followRoots", { roots: [7] }, "roots[0]", "An item of the roots must be an object."],
  ["followRoots", {}, "roots", "The roots must be given."],
  ["createConversation", { title: "x".repeat(1001) }, "title", "The title must have at most 1,000 characters."],
  ["createConversation", { title: 7 }, "title", "The title must be text."],
  ["listConversations", { limit: "201" }, "limit", "The limit must be at most 200."],
  ["getConversation", { conversationId: "a b" }, "conversationId", /^The conversation id must be 1 to 128/],
  ["write", { conversationId: "c", ops: [{ type: "?" }] }, "ops[0].type", "The type is not valid."],
])(
  "%s tells a person of bad input in a sentence, and a program of its path too (%#)",
  ([route, input, field, words]) => {
    const wire = refusalOf(route, input);
    const shown = RejoinError.fromWire(wire);
    expect(shown).toMatchObject({ field, message: words.test ? expect.stringMatching(words) : words });
    expect(wire.message).toBe(`${field}: ${shown.message}`);
  },
);
