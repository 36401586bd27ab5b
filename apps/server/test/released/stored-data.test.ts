// Data stored by a release opens, whole, in every later one. If a test here fails, mend the code and not the recording.
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { append, ClaudeLines, finish, MockAgent, put, TestServer, TestViewer, texts } from "@rejoin/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { AGENT_PROGRAM, AWKWARD_TEXT, callWith, hashFiles, WORKSPACE } from "../../scripts/record-release/recording.ts";
import {
  loadArchiveIntoEmbedded,
  loadArchiveIntoPostgres,
  loadDump,
  RELEASES,
  readRecorded,
  unpackDataFolder,
} from "./released-data.ts";

const FORMS = [
  { form: "data folder", storedIn: "embedded", load: unpackDataFolder },
  { form: "PostgreSQL database", storedIn: "postgres", load: loadDump },
  { form: "archive, loaded into the embedded database", storedIn: "embedded", load: loadArchiveIntoEmbedded },
  { form: "archive, loaded into PostgreSQL", storedIn: "embedded", load: loadArchiveIntoPostgres },
];
const CASES = RELEASES.flatMap((release) => FORMS.map((one) => [release, one.form, one]));

describe.for(CASES)("release %s's %s", ([release, , { storedIn, load }]) => {
  const { tokens, guestId, transcript, agentSessionId } = readRecorded(release, `${storedIn}-facts.json`);
  const reads = readRecorded(release, `${storedIn}-reads.jsonl`);
  /** Read before any test changes the data. */
  const replies = { owner: {}, guest: {} };
  let server;

  beforeAll(async () => {
    mkdirSync(WORKSPACE, { recursive: true });
    server = new TestServer();
    await load(release, server);
    await server.start();
    for (const { reader, path } of reads) {
      replies[reader][path] = (await callWith(server, tokens[reader], "GET", path)).body;
    }
  });
  afterAll(() => server.destroy("SIGTERM"));

  test("every read is answered as the release answered it, but for new fields", () => {
    for (const { reader, path, body } of reads) {
      expect.soft(replies[reader][path], `GET ${path}, as the ${reader}`).toMatchObject(body);
    }
  });

  test("conversations, stars, members, pins and a plugin's storage are there", () => {
    const { owner, guest } = replies;
    expect(owner["/conversations/written"].conversation.members).toEqual({ [guestId]: "write" });
    expect(texts(owner["/conversations/written/messages"].messages).slice(-2)).toEqual(["On an island.", AWKWARD_TEXT]);
    expect(texts(owner["/conversations/written/messages?starred=true"].messages)).toEqual(["Where do quokkas live?"]);
    expect(texts(guest["/conversations/written/messages?starred=true"].messages)).toEqual(["On an island."]);
    expect(owner["/plugins/notes/storage"].values).toEqual({ notes: [AWKWARD_TEXT] });
    expect(owner["/tree"].conversations).toContainEqual(
      expect.objectContaining({ id: "terminal", restoreCommand: "echo pinned-$((6 * 7))" }),
    );
  });

  test("what was deleted, revoked or never shared stays so", async () => {
    expect((await server.request("POST", "/conversations", { id: "deleted" })).status).toBe(409);
    expect((await callWith(server, tokens.revoked, "GET", "/session")).status).toBe(401);
    expect((await callWith(server, tokens.guest, "GET", "/conversations/coding")).status).toBe(404);
  });

  test("an installed plugin is served, and a disabled one stays disabled", async () => {
    const { plugins } = await server.api("GET", "/plugins");
    const { notes, usage } = Object.fromEntries(plugins.map((plugin) => [plugin.id, plugin]));
    expect([notes, usage]).toMatchObject([{ enabled: true, capabilities: ["read:messages"] }, { enabled: false }]);
    const page = await fetch(server.url + notes.panelPath, { headers: { authorization: `Bearer ${tokens.owner}` } });
    expect(await page.text()).toContain("document.body.append('Noted')");
  });

  test("search finds written and imported text", async () => {
    const found = async (word) => (await server.api("GET", `/search?q=${word}`)).hits;
    await expect.poll(() => found("quokkas")).toMatchObject([{ conversationId: "written", messageId: "question" }]);
    await expect.poll(() => found("numbats")).toMatchObject([{ conversationId: transcript.conversationId }]);
  });

  test("a writer carries on, and what it sends again is not applied twice", async () => {
    const write = (n, ...ops) =>
      server.api("POST", "/conversations/streaming/writes", { ops, producer: { id: "writer", n } });
    await write(3, append("live", "\ud83d"));
    await write(4, append("live", "\ude42"), finish("live"), put("next", "And then?"));
    expect(texts(await server.messages("streaming"))).toEqual(["So far 🙂", "And then?"]);
  });

  test("a conversation can be added", async () => {
    const id = await server.create();
    await server.write(id, put("new", "Newer than the release"));
    expect(texts(await server.messages(id))).toEqual(["Newer than the release"]);
  });

  test("each revision of a transcript is restored byte for byte, and its conversation goes on", async () => {
    const { sessionId, conversationId, revisions } = transcript;
    const rootOf = (revision) => join(server.home, `revision-${revision}`);
    for (const revision of [1, 2]) {
      await server.api("POST", `/transcripts/${sessionId}/restore`, { revision, root: rootOf(revision) });
      expect(hashFiles(rootOf(revision))).toEqual(revisions[revision - 1]);
    }

    const followed = (await server.api("GET", "/imports")).roots.filter((root) => root.followed);
    expect(followed).toMatchObject([{ agent: "pi", dir: "/no/such/folder" }]);
    const before = texts(await server.messages(conversationId));
    appendFileSync(join(rootOf(2), `-app/${sessionId}.jsonl`), new ClaudeLines({ sessionId }).chat("And the bilbies"));
    await server.api("PUT", "/imports/roots", { roots: [{ agent: "claude", dir: rootOf(2) }] });
    await expect.poll(async () => texts(await server.messages(conversationId))).toEqual([...before, "And the bilbies"]);
  });

  test("a pane runs its pin", async () => {
    const [main] = (await server.api("GET", "/conversations/terminal/panes")).panes;
    const viewer = await TestViewer.open(server, main.id);
    onTestFinished(() => viewer.close());
    await viewer.run(":");
    expect(viewer.text).toContain("pinned-42");
  });

  test("a held prompt goes to the agent's own session", async () => {
    const agent = await MockAgent.start();
    onTestFinished(() => agent.close());
    agent.installAs(server.home, AGENT_PROGRAM);
    const held = (await server.turns("coding")).find((turn) => turn.held);
    await server.api("POST", `/conversations/coding/turns/${held.id}/release`);
    await expect
      .poll(() => agent.prompts.items)
      .toMatchObject([{ text: "Then the docs", sessionId: agentSessionId, process: { heard: ["load", "prompt"] } }]);
    (await agent.prompts.take()).say("Written.").finish();
    await expect.poll(async () => (await server.turns("coding")).at(-1).status).toBe("completed");
  });
});
