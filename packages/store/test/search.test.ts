import { systemClock } from "@rejoin/protocol";
import { append, begin, put } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DATABASES, newConversation, openStore } from "./open-store.ts";

describe.each(Object.keys(DATABASES))("%s", (name) => {
  let database, store, main;
  const indexed = () => expect.poll(() => store.search.index.unindexed("owner")).toBe(0);
  const find = async (q, filter, userId = "owner") => {
    await indexed();
    return (await store.search.find(userId, { q, limit: 50, ...filter })).hits;
  };
  const ids = async (...query) => (await find(...query)).map(({ messageId }) => messageId);
  const holding = async (ops, fields) => {
    const access = await newConversation(store, fields);
    await store.write(access, { ops });
    return access;
  };

  beforeAll(async () => {
    database = await DATABASES[name]();
    store = await openStore(database.location, systemClock);
    main = await holding([
      put("words", "The Café's quokkas were RUNNING home"),
      put("code", "call parseJsonBody(req) in src/http_server.ts, as React.useState does"),
      put("output", "\x1b[1mfailures\x1b[0m ⚠️Deprecated line\\nsegfault a%20koala Łódź"),
      put("escaped", String.raw`{"a": "\u5927\u962a M\u00fcnchen \u001b[31mstoat\u001b[0m \u003cferret\u003e"}`),
      put("tokyo", "私は東京都に住んでいます。한국어로"),
      put("kyoto", "東京から京都へ"),
      put("odd", "nul\0byte \ud83d lone 100% a'b ＦＵＬＬ"),
      put("street", "Die Hauptstraße — 😀 die Straße, un cœur, ÆSIR, a ﬁreﬂy, οδοστρωμα"),
      put("vowelled", "ذَهَبَ أَحْمَدُ إِلَى الْمَدْرَسَـةِ שָׁלוֹם"),
      put("plus", "ported to C++17 and F#, with --force and .NET"),
      put("noise", "plan c of abc++, and f, is to force the net: 3 ms"),
      put("units", "a delay of 3000ms in utf8, at 1920x1080, after commit 9fceb02d0ae598e9"),
      put("cut", "I saw a platy", { role: "assistant" }),
      put("rest", "pus swim", { role: "assistant", data: { continues: "cut" } }),
      put("tool", "", {
        role: "assistant",
        kind: "tool",
        data: { name: "Bash", state: "completed", input: { command: "wombat\n--deep" } },
      }),
    ]);
    // After the writes, so that it must find them by itself.
    await store.search.index.start();
  });
  afterAll(async () => {
    await store.close();
    database.cleanUp();
  });

  test.each([
    ["quokkas", "words"],
    ["cafe HOME", "words"],
    ["quok", "words"],
    ['"were running"', "words"],
    ['"running were"'],
    ["quok home"],
    ["quokkas wombat"],
    ["parseJsonBody", "code"],
    ["parsejsonbody", "code"],
    ["parse_json", "code"],
    ["JsonBo", "code"],
    ["body", "code"],
    ["httpServer", "code"],
    ["src/http_server.ts", "code"],
    ["react.usestate", "code"],
    ["useState.React"],
    ["東京", "kyoto", "tokyo"],
    ["東京都", "tokyo"],
    ["住", "tokyo"],
    ["한국어", "tokyo"],
    ["byte", "odd"],
    ["100%", "odd"],
    ["a'b", "odd"],
    ["full", "odd"],
    ["wombat deep", "tool"],
    ["strasse coeur aesir firefly", "street"],
    ["STRASSE Straße CŒUR", "street"],
    ["ΟΔΟΣ", "street"],
    ["ذهب احمد الى المدرسة", "vowelled"],
    ["المَدرسة שלום", "vowelled"],
    ["C++", "plus"],
    ["c++17", "plus"],
    ["f#", "plus"],
    ["c#"],
    ["--force", "plus"],
    [".net", "plus"],
    ["force net", "noise", "plus"],
    ["3000 delay", "units"],
    ["3000ms", "units"],
    ["utf 1080 9fceb02", "units"],
    ["598 "],
    ["“were running”", "words"],
    ["“running were”"],
    ["„running were“"],
    ["«running were»"],
    ['"hauptstrasse die strasse"', "street"],
    ["platypus", "rest"],
    ["saw", "cut"],
    ["completed"],
    ["failures deprecated segfault koala lodz", "output"],
    ["大阪 münchen stoat ferret", "escaped"],
    ["u003cferret", "escaped"],
    [""],
    ["' | !:* \\ ("],
    ["\0"],
    ["_"],
    ["x".repeat(500)],
  ])("%j", async (q, ...expected) => {
    expect(await ids(q)).toEqual(expected);
  });

  test("a phrase of signs is given up in a text that is full of them", async () => {
    await holding([put("dashes", `zorilla ${"----------ab ".repeat(12)}`)]);
    expect([await ids(`"${"--ab ".repeat(12)}zorilla"`), await ids('"zorilla --ab --ab"')]).toEqual([[], ["dashes"]]);
  });

  test("a hit has a snippet around its match, with the matches marked", async () => {
    await holding([put("long", `${"filler ".repeat(100)}the NUMBÁT\n\nsleeps ${"😀".repeat(200)}`)], {
      title: "Animals",
    });
    const [{ snippet, marks, title }] = await find("numbat");
    expect([title, marks.map(([start, end]) => snippet.slice(start, end))]).toEqual(["Animals", ["NUMBÁT"]]);
    expect(snippet).toMatch(/^….*the NUMBÁT sleeps 😀+…$/u);
    expect(snippet.isWellFormed()).toBe(true);
  });

  test.each([
    ["coeur", "cœur"],
    ["firefly", "ﬁreﬂy"],
    ["hauptstras", "Hauptstraß"],
    ["المدرسة", "الْمَدْرَسَـةِ"],
    ["c++", "C++"],
  ])("%j marks the word as it was written", async (q, written) => {
    const [{ snippet, marks }] = await find(q);
    expect(marks.map((mark) => snippet.slice(...mark))).toEqual([written]);
  });

  test.each([
    [
      "text",
      { attachments: [{ id: "Zk3file", name: "tapir.png", mediaType: "image/png", size: 9 }] },
      "tapir.png",
      ["Zk3file", "image"],
    ],
    ["plan", { entries: [{ text: "feed the okapi", state: "pending" }] }, "feed the okapi", ["pending"]],
    [
      "permission",
      {
        title: "Which lemur?",
        state: "answered",
        options: [{ id: "proceed_once", label: "Submit", effect: "allow" }],
        chosenOptionId: "proceed_once",
        fields: [{ id: "field_0", label: "Species", type: "text", choices: [{ value: "choice_1", label: "Indri" }] }],
        values: { field_0: "choice_1", field_1: "or a sifaka" },
      },
      "Which lemur? Species Indri or a sifaka",
      ["proceed", "allow", "field", "choice"],
    ],
  ])("the data of a %s is found and shown by what a person reads in it", async (kind, data, shown, internal) => {
    await holding([put("m", "", { kind, data })]);
    expect(await find(shown)).toMatchObject([{ snippet: shown }]);
    for (const word of internal) expect(await ids(word), word).toEqual([]);
  });

  test("a title is matched without its accents, and a phrase without its quotes", async () => {
    const { conversationId } = await newConversation(store, { title: "Die Straße zum Cœur, مَدْرَسَة" });
    const titled = async (title) => (await store.listConversations("owner", { title, limit: 5 })).conversations;
    for (const title of ["strasse", "“zum coeur”", "مدرسة", "ße z"]) {
      expect(await titled(title)).toMatchObject([{ id: conversationId }]);
    }
    expect(await titled('"')).toEqual([]);
  });

  test("follows edits, finished answers and deletions", async () => {
    const access = await holding([put("a", "aardvark"), begin("b"), append("b", "badger")]);
    expect(await ids("aardvark")).toEqual(["a"]);
    await store.write(access, {
      ops: [put("a", "axolotl"), { type: "message.put", message: { id: "b", status: "complete" } }],
    });
    expect([await ids("aardvark"), await ids("axolotl"), await ids("badger")]).toEqual([[], ["a"], ["b"]]);
    await store.write(access, { ops: [{ type: "message.delete", id: "a" }] });
    expect(await ids("axolotl")).toEqual([]);
    await store.deleteConversation(access);
    expect(await ids("badger")).toEqual([]);
  });

  test("finds only what the user may see, in the project and of the agent asked for", async () => {
    await store.accounts.ensureUser({ id: "guest", name: "Guest" });
    expect(await ids("quokkas", {}, "guest")).toEqual([]);
    await store.setMember(main, "guest", "read");
    expect(await ids("quokkas", {}, "guest")).toEqual(["words"]);

    await holding([put("here", "dingo")], { workspace: "/app", agent: "demo" });
    await holding([put("there", "dingo")]);
    const filters = [{}, { project: "/app" }, { agent: "demo" }, { agent: "pi" }];
    expect(await Promise.all(filters.map((filter) => ids("dingo", filter)))).toEqual([
      ["there", "here"],
      ["here"],
      ["here"],
      [],
    ]);
  });

  test("gives the newest matches, of a common word and of one that only old messages have", async () => {
    const access = await holding([put("old", "common echidna")]);
    for (let batch = 0; batch < 4; batch++) {
      await store.write(access, { ops: Array.from({ length: 1000 }, (_, n) => put(`m${batch * 1000 + n}`, "common")) });
    }
    expect([await ids("common", { limit: 3 }), await ids("common echidna")]).toEqual([
      ["m3999", "m3998", "m3997"],
      ["old"],
    ]);
  });

  test("a search that stops reading near misses gives a cursor, which leads on to an older match", async () => {
    const access = await holding([put("real", "brown bittern")]);
    await store.write(access, { ops: Array.from({ length: 1000 }, (_, n) => put(`near${n}`, "bittern brown")) });
    await indexed();
    const { hits, cursor } = await store.search.find("owner", { q: '"brown bittern"', limit: 50 });
    expect([hits, cursor]).toEqual([[], expect.any(String)]);
    expect(await ids('"brown bittern"', { cursor })).toEqual(["real"]);
  });

  test("a word of millions of letters holds nothing up", async () => {
    await holding([put("dump", `✓ ${"ab12".repeat(800_000)} gecko${"=".repeat(3e6)}`)]);
    expect([await ids("gecko"), await ids('"gecko ab12"')]).toEqual([["dump"], []]);
  });

  test("pages through every hit, or on to the next conversation", async () => {
    await holding([put("older", "ibis")]);
    await holding([put("a", "ibis"), put("b", "ibis"), put("c", "ibis")]);
    await indexed();
    const { cursor } = await store.search.find("owner", { q: "ibis", limit: 2 });
    expect([await ids("ibis", { cursor }), await ids("ibis", { cursor, skipRest: true })]).toEqual([
      ["a", "older"],
      ["older"],
    ]);
  });
});
