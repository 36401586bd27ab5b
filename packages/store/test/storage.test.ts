import { MAX_MESSAGE_BYTES } from "@rejoin/protocol";
import {
  append,
  assertNoBackgroundErrors,
  begin,
  edit,
  finish,
  ManualClock,
  numbered,
  put,
  remove,
  replay,
  reply,
  texts,
  turn,
} from "@rejoin/testing";
import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { DATABASES, newConversation, openStore } from "./open-store.ts";

describe.each(Object.keys(DATABASES))("%s", (name) => {
  const clock = new ManualClock();
  let database;
  let store;
  let access;

  beforeAll(async () => {
    database = await DATABASES[name]();
    store = await openStore(database.location, clock);
  });
  afterAll(async () => {
    await store.close();
    database.cleanUp();
  });
  beforeEach(async () => {
    access = await newConversation(store);
  });

  const write = (...ops) => store.write(access, { ops });
  const page = (query = {}) => store.readMessages(access, { limit: 200, ...query });
  const feed = async (after) => (await store.readFeed(access, after)).entries.map(({ change }) => change);

  test("no conversation is given an id that a command line would take for an option", async () => {
    const made = await Promise.all(Array.from({ length: 300 }, () => newConversation(store)));
    expect(made.filter(({ conversationId }) => !/^[A-Za-z0-9]{21}$/.test(conversationId))).toEqual([]);
  });

  describe("writing", () => {
    test("numbers changes, messages and prompts, each on its own count", async () => {
      const head = await write(
        put("a", "1"),
        reply("b", "2"),
        turn("t", "running"),
        put("c", "3"),
        edit("a", { text: "!" }),
      );
      expect(head).toBe(5);
      expect((await page()).rows).toMatchObject([
        { id: "a", ordinal: 1, promptIndex: 1, seq: 5, text: "!", kind: "text", status: "complete" },
        { id: "b", ordinal: 2, promptIndex: null, seq: 2 },
        { id: "c", ordinal: 3, promptIndex: 2, seq: 4 },
      ]);
    });

    test("a put keeps the fields that it leaves out, and folds the pieces in", async () => {
      await write(begin("m", { data: { a: 1 }, turnId: "t" }));
      await write(append("m", "He"));
      expect((await page()).rows).toMatchObject([{ text: "He", seq: 2, status: "streaming" }]);
      await write(append("m", "llo"), finish("m"));
      expect((await page()).rows).toMatchObject([{ text: "Hello", data: { a: 1 }, turnId: "t", status: "complete" }]);
      expect(await feed(0)).toMatchObject([{ type: "message.put", seq: 4 }]);
    });

    test("a turn gets its end time when it ends", async () => {
      await write(turn("t", "running"));
      clock.jump(1500);
      await write({
        type: "turn.put",
        turn: { id: "t", status: "completed", usage: { inputTokens: 1, outputTokens: 2 } },
      });
      const [ended] = (await store.readTurns(access, { limit: 5 })).rows;
      expect(Date.parse(ended.completedAt) - Date.parse(ended.startedAt)).toBe(1500);
      expect(ended.usage).toEqual({ inputTokens: 1, outputTokens: 2 });
    });

    test.each([
      ["an append to a finished message", "conflict", append("kept", "x")],
      ["an append to no message", "conflict", append("missing", "x")],
      ["a deleted id", "conflict", put("gone", "again")],
      ["a changed role", "conflict", reply("kept", "x")],
      ["a changed kind", "conflict", edit("kept", { kind: "notice" })],
      ["a new message with no role", "invalid_query", edit("new", { text: "x" })],
      ["data that does not fit its kind", "invalid_query", reply("new", "", { kind: "diff", data: { path: 1 } })],
      ["a message past the limit", "too_large", put("new", "é".repeat(MAX_MESSAGE_BYTES / 2 + 1))],
    ])("%s is refused, and takes its whole write with it", async (_, code, bad) => {
      const head = await write(put("kept", "kept"), put("gone", "gone"), remove("gone"));
      await expect(write(edit("kept", { text: "changed" }), put("extra", "x"), bad)).rejects.toMatchObject({ code });
      expect(await write(put("next", "next"))).toBe(head + 1);
      expect((await page()).rows).toMatchObject([{ text: "kept" }, { text: "next", ordinal: 3, promptIndex: 3 }]);
    });

    test("appends count towards the size limit", async () => {
      await write(begin("m"));
      await write(append("m", "x".repeat(MAX_MESSAGE_BYTES)));
      await expect(write(append("m", "x"))).rejects.toMatchObject({ code: "too_large" });
    });

    test("a producer's write is applied once, and cannot skip ahead", async () => {
      await write(begin("m"));
      const send = (n, text) => store.write(access, { ops: [append("m", text)], producer: { id: "p", n } });
      await Promise.all([send(1, "a"), send(1, "a"), send(2, "b"), send(1, "a")]);
      await send(2, "b");
      await expect(send(4, "d")).rejects.toMatchObject({ code: "conflict" });
      await expect(store.write(access, { ops: [append("none", "c")], producer: { id: "p", n: 3 } })).rejects.toThrow();
      await send(3, "c");
      expect(texts((await page()).rows)).toEqual(["abc"]);
    });

    test("writes that arrive together share a commit, keep their order, and fail alone", async () => {
      await write(begin("m"));
      const commits = [];
      const stop = store.events.committed.add((commit) => commits.push(commit));
      const digits = [..."0123456789".repeat(10)];
      const outcomes = await Promise.allSettled(
        digits.map((digit) => write(append(digit === "7" ? "none" : "m", digit))),
      );
      stop();
      expect(outcomes.map(({ status }) => status === "rejected")).toEqual(digits.map((digit) => digit === "7"));
      expect(texts((await page()).rows)).toEqual(["012345689".repeat(10)]);
      // The first may go at once, by itself.
      expect(commits.length).toBeLessThanOrEqual(2);
    });

    test("a live write overtakes an import's, which keep their order", async () => {
      const order = [];
      const submit = (name, bulk) =>
        store
          .mutate({ ...access, bulk, needs: {}, bytes: bulk ? 2 ** 20 : 1, apply() {} })
          .then(() => order.push(name));
      await Promise.all([submit(1, true), submit(2, true), submit(3, true), submit("live", false)]);
      expect(order.filter((name) => name !== "live")).toEqual([1, 2, 3]);
      expect(order.indexOf("live")).toBeLessThan(order.indexOf(2));
    });

    test("a write that the database itself refuses fails alone", async () => {
      // Before the first time that `timestamptz` has. The routes refuse such a time before it gets here.
      const unstorable = put("bad", "x", { createdAt: "-020000-01-01T00:00:00Z" });
      const outcomes = await Promise.allSettled(
        [put("a", "a"), put("b", "b"), unstorable, put("c", "c")].map((op) => write(op)),
      );
      expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected", "fulfilled"]);
      expect(texts((await page()).rows)).toEqual(["a", "b", "c"]);
      expect(assertNoBackgroundErrors).toThrow("timestamp out of range");
    });
  });

  describe("exact text", () => {
    const AWKWARD = '\uFEFFnul\0 \ud83d lone \ude00 \uFFFF0041 \\u0000 {"a",b} \'\r\n😀';

    test("survives in a delta, a title, a kind, an error and a tool's output", async () => {
      const data = JSON.parse(`{"name":"x","state":"completed","__proto__":1,"output":${JSON.stringify(AWKWARD)}}`);
      await write(begin("m"), append("m", AWKWARD), reply("tool", "NULL", { kind: "tool", data }));
      await write(reply("odd", "", { kind: AWKWARD }), { type: "turn.put", turn: { id: "t", error: AWKWARD } });
      await store.updateConversation(access, { title: AWKWARD });
      const [streamed, tool, odd] = (await page()).rows;
      expect([streamed.text, tool.text, odd.kind]).toEqual([AWKWARD, "NULL", AWKWARD]);
      expect(JSON.stringify(tool.data)).toBe(JSON.stringify(data));
      expect((await store.getConversation(access)).title).toBe(AWKWARD);
      expect((await store.readTurns(access, { limit: 1 })).rows[0].error).toBe(AWKWARD);
    });

    test("an emoji whose halves arrive in different appends is whole", async () => {
      await write(begin("m"));
      for (const half of ["\ud83d", "\ude00"]) await write(append("m", half));
      expect(texts((await page()).rows)).toEqual(["😀"]);
      expect(await feed(2)).toMatchObject([{ offset: 1, text: "\ude00" }]);
      await write(finish("m"));
      expect(texts((await page()).rows)).toEqual(["😀"]);
    });

    test("any UTF-16, cut anywhere, comes back the same", async () => {
      const unit = fc.constantFrom(..."\0\uFEFF\uFFFF\\\"',{}0af é".split(""), "\ud83d", "\ude00");
      const pieces = fc.array(fc.string({ unit, maxLength: 6 }), { maxLength: 4 });
      const survives = async (parts) => {
        access = await newConversation(store);
        await write(begin("m"));
        for (const part of parts) await write(append("m", part));
        expect(replay(await feed(0)).get("m")).toBe(parts.join(""));
        await write(finish("m"));
        expect(texts((await page()).rows)).toEqual([parts.join("")]);
      };
      await fc.assert(fc.asyncProperty(pieces, survives), { seed: 1, numRuns: 25 });
    });
  });

  describe("the change feed", () => {
    test("costs what changed, not how often", async () => {
      await write(put("edited", "0"), begin("answer"), put("gone", "secret"));
      for (const text of ["1", "2", "3"]) await write(edit("edited", { text }), append("answer", text));
      await write(remove("gone"));
      await store.updateConversation(access, { title: "Renamed" });
      expect(await feed(3)).toEqual([
        { type: "message.put", seq: 8, message: expect.objectContaining({ text: "3" }) },
        { type: "message.append", seq: 9, id: "answer", ordinal: 2, offset: 0, text: "123" },
        { type: "message.delete", seq: 10, id: "gone", ordinal: 3 },
        { type: "conversation.put", seq: 11, conversation: expect.objectContaining({ title: "Renamed" }) },
      ]);
    });

    test("comes in slices of bounded size that leave nothing out", async () => {
      const large = "x".repeat(300_000);
      await write(begin("answer"), ...numbered(999));
      await write(...numbered(999).map(({ message }) => turn(message.id, "completed")));
      for (const id of ["a", "b", "c"]) await write(put(id, large), append("answer", large));
      const view = new Map();
      let slices = 0;
      let turns = 0;
      for (let read = { to: 0, head: 1 }; read.to < read.head; slices++) {
        read = await store.readFeed(access, read.to);
        const changes = read.entries.map(({ change }) => change);
        expect(JSON.stringify(changes).length).toBeLessThan(1_000_000);
        turns += changes.filter(({ type }) => type === "turn.put").length;
        replay(changes, view);
      }
      expect([view.size, turns, view.get("answer")]).toEqual([1003, 999, large.repeat(3)]);
      expect(slices).toBeGreaterThan(3);
    });

    test("a reader who stopped after any commit ends equal to one who heard them all", async () => {
      const id = fc.constantFrom("a", "b", "c");
      const text = fc.string({ maxLength: 3 });
      const op = fc.oneof(
        { weight: 2, arbitrary: id.map((name) => begin(name)) },
        { weight: 6, arbitrary: fc.tuple(id, text).map(([name, piece]) => append(name, piece)) },
        { weight: 1, arbitrary: fc.tuple(id, text).map(([name, whole]) => edit(name, { text: whole })) },
        { weight: 1, arbitrary: id.chain((name) => fc.constantFrom(finish(name), remove(name))) },
      );
      const converges = async (bursts) => {
        access = await newConversation(store);
        await write(begin("a"), begin("b"));
        const readers = [{ at: 2, view: replay(await feed(0)) }];
        const stop = store.events.committed.add(({ to, entries }) => {
          const changes = entries.map(({ change }) => change);
          readers.push({ at: to, view: replay(changes, new Map(readers.at(-1).view)) });
        });
        for (const burst of bursts) await Promise.allSettled(burst.map((one) => write(one)));
        stop();
        const truth = new Map((await page()).rows.map((row) => [row.id, row.text]));
        for (const { at, view } of readers) expect(replay(await feed(at), view)).toEqual(truth);
      };
      const bursts = fc.array(fc.array(op, { minLength: 1, maxLength: 5 }), { minLength: 2, maxLength: 5 });
      await fc.assert(fc.asyncProperty(bursts, converges), { seed: 2, numRuns: 20 });
    });
  });

  describe("pages", () => {
    const ordinals = ({ rows }) => rows.map(({ ordinal }) => ordinal);

    test.each([
      [{ limit: 3 }, [7, 8, 9], 7, 10, true],
      [{ limit: 3, before: 7 }, [3, 4, 6], 3, 6, true],
      [{ limit: 2, before: 3 }, [1, 2], 1, 2, false],
      [{ limit: 3, before: 0 }, [], 1, 0, false],
      [{ limit: 2, after: 3 }, [4, 6], 4, 6, true],
      [{ limit: 5, after: 7 }, [8, 9], 8, 10, false],
      [{ limit: 3, around: "m6" }, [4, 6, 7], 4, 7, true],
      [{ limit: 1, around: "m1" }, [1], 1, 1, false],
      [{ limit: 3, cutoff: 5 }, [2, 3, 4], 2, 5, true],
      [{ limit: 3, roles: ["assistant"] }, [], 1, 10, false],
    ])("%j covers %j", async (query, expected, from, to, hasMore) => {
      const asOf = await write(...numbered(10), remove("m5"), remove("m10"));
      const read = await page(query);
      expect(ordinals(read)).toEqual(expected);
      expect(read).toMatchObject({ range: { from, to }, hasMore, asOf });
    });

    test("are cut short by size, streamed text included", async () => {
      const large = "x".repeat(1_500_000);
      await write(put("a", large), put("b", large), begin("c"));
      await write(append("c", large));
      expect(ordinals(await page())).toEqual([2, 3]);
      expect(await page({ before: 2 })).toMatchObject({ hasMore: false, range: { from: 1, to: 1 } });
    });
  });

  describe("conversations", () => {
    test("removal is final, and the id is never used again", async () => {
      await write(put("m", "x"));
      await store.deleteConversation(access);
      for (const attempt of [() => write(put("n", "x")), page, () => feed(0), () => store.getWatermark(access)]) {
        await expect(attempt()).rejects.toMatchObject({ code: "not_found" });
      }
      await expect(newConversation(store, { id: access.conversationId })).rejects.toMatchObject({ code: "conflict" });
    });

    test("another user's looks the same as a missing one", async () => {
      const missing = await store
        .getConversation({ ...access, conversationId: "missing" })
        .catch((error) => error.toWire());
      access = { ...access, userId: "stranger" };
      for (const attempt of [() => write(put("m", "x")), page, () => feed(0)]) {
        expect(await attempt().catch((error) => error.toWire())).toEqual(missing);
      }
    });

    test("are listed by their latest activity, in pages", async () => {
      await store.accounts.ensureUser({ id: "lister", name: "Lister" });
      for (const id of ["l1", "l2", "l3", "l4"]) await store.createConversation("lister", { id });
      clock.jump(1);
      await store.write({ conversationId: "l2", userId: "lister" }, { ops: [turn("t", "running")] });
      await store.updateConversation({ conversationId: "l3", userId: "lister" }, { archived: true });

      const first = await store.listConversations("lister", { limit: 2 });
      const second = await store.listConversations("lister", { limit: 2, cursor: first.cursor });
      expect(first.conversations).toMatchObject([
        { id: "l2", running: true },
        { id: "l4", running: false },
      ]);
      expect(second).toMatchObject({ conversations: [{ id: "l3" }, { id: "l1" }], cursor: null });
      expect((await store.listConversations("lister", { limit: 9, archived: true })).conversations).toHaveLength(1);
    });
  });
});
