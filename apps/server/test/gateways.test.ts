import {
  append,
  begin,
  MockAgent,
  PostgresProxy,
  put,
  replay,
  runSql,
  TestHost,
  TestViewer,
  texts,
} from "@rejoin/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect, metric, startCluster } from "./cluster.ts";

const prompt = (server, id, text) => server.api("POST", `/conversations/${id}/prompts`, { id: text, text });
const statuses = async (server, id) => (await server.turns(id)).map(({ status }) => status);

async function withProxy(isDeaf) {
  let proxy;
  const cluster = await startCluster({
    async reach(url) {
      proxy = Object.assign(await PostgresProxy.start(url), { isDeaf });
      onTestFinished(() => proxy.close());
      return proxy.url;
    },
  });
  return { ...cluster, proxy };
}

async function withCodingAgent(server) {
  const agent = await MockAgent.start();
  onTestFinished(() => agent.close());
  await server.api("PUT", "/coding-agents/mock", { label: "Mock", command: agent.command });
  return { agent, id: await server.create({ agent: "mock" }) };
}

describe.each([
  ["with NOTIFY", false],
  ["when NOTIFY never arrives", true],
])("%s", (_, isDeaf) => {
  test("what is written on one gateway is read and resumed on the other, however large", async () => {
    const { a, b } = await withProxy(isDeaf);
    const id = await a.create();
    const reader = await connect(b);
    const { sub, resumeGrant } = await reader.subscribe(id);
    const view = new Map();
    let at = 0;
    for (const ops of [
      [begin("m")],
      [append("m", "\0a\ud83d")],
      [append("m", "\ude00")],
      [put("big", "x".repeat(50_000))],
    ]) {
      const seq = await a.write(id, ...ops);
      replay(await reader.changes(sub, at, seq), view);
      at = seq;
    }
    expect(Object.fromEntries(view)).toEqual({ m: "\0a😀", big: "x".repeat(50_000) });

    // One stream, through each in turn.
    for (const [n, server] of [a, a, b, b, a].entries()) await server.write(id, append("m", `${n}`));
    const again = await connect(a);
    const resumed = await again.subscribe(id, { resumeGrant, after: at });
    expect(resumed).toMatchObject({ disposition: "replay", cursor: at });
    expect(replay(await again.changes(resumed.sub, at, at + 5), view).get("m")).toBe("\0a😀01234");
    expect(await metric(b, "rejoin_hearing_hints")).toBe(isDeaf ? 0 : 1);
  });

  test("a share, a plugin and a credential are revoked through the other", async () => {
    const { a, b } = await withProxy(isDeaf);
    const id = await a.create();
    const { user, token } = await a.api("POST", "/users", { name: "Guest" });
    await a.api("PUT", `/conversations/${id}/members/${user.id}`, { access: "read" });
    const guest = await connect(b, token);
    const { binding } = await b.api("POST", "/plugins/prompt-history/bindings", { conversationId: id });
    const owner = await connect(b);
    const [shared, panel] = [await guest.subscribe(id), await owner.subscribe(id, { binding })];

    await a.api("DELETE", `/conversations/${id}/members/${user.id}`);
    await a.api("PATCH", "/plugins/prompt-history", { enabled: false });
    await Promise.all([guest.take(shared.sub, "removed"), owner.take(panel.sub, "removed")]);

    owner.send({ type: "watch" });
    const { revisions } = await owner.take(undefined, "revisions");
    await a.api("DELETE", `/users/${user.id}`);
    await a.create();
    expect(await guest.closed).toBe(4401);
    const isNew = (frame, list) => frame.revisions[list] !== revisions[list];
    await owner.frames.take((frame) => frame.revisions && isNew(frame, "accounts") && isNew(frame, "conversations"));
  });

  test("a coding agent stays on its host, and is prompted, answered and stopped through the other", async () => {
    const { a, b } = await withProxy(isDeaf);
    const { agent, id } = await withCodingAgent(b);
    await prompt(b, id, "first");
    const first = await agent.prompts.take();
    const outcome = first.ask({ toolCallId: "c1", title: "rm -r build" });
    const waiting = async () => (await a.messages(id)).find(({ kind }) => kind === "permission");
    await expect.poll(waiting).toBeDefined();
    const { id: messageId, data } = await waiting();
    await a.api("POST", `/conversations/${id}/permissions/${messageId}`, { optionId: data.options[0].id });
    expect(JSON.stringify(await outcome)).toContain(data.options[0].id);
    first.finish();
    await expect.poll(() => statuses(a, id)).toEqual(["completed"]);

    const { host } = (await a.api("GET", `/conversations/${id}`)).conversation;
    await expect
      .poll(() => a.api("GET", `/conversations/${id}/session`))
      .toMatchObject(isDeaf ? { otherHost: host } : { process: "idle" });
    const { turnId } = await prompt(a, id, "second");
    const second = await agent.prompts.take();
    expect(second.process.pid).toBe(first.process.pid);
    expect((await a.turns(id)).map((turn) => turn.host)).toEqual([host, host]);

    await a.api("POST", `/conversations/${id}/cancel`, { turnId });
    await expect.poll(() => second.process.heard).toContain("cancel");
  });
});

test("delivery goes on when a listening connection dies silently", async () => {
  const { a, b, proxy } = await withProxy(false);
  const id = await a.create();
  const reader = await connect(b);
  const { sub } = await reader.subscribe(id);
  proxy.silenceListeners();
  expect(await reader.changes(sub, 0, await a.write(id, put("m", "heard")))).toHaveLength(1);
});

test("a pane on one gateway's host is typed into, read and closed through the other", async () => {
  const { a, b } = await startCluster();
  const id = await a.create({ workspace: a.home });
  await expect.poll(async () => (await b.api("GET", "/hosts")).hosts.map(({ online }) => online)).toEqual([true, true]);
  const { pane } = await b.api("POST", `/conversations/${id}/panes`, { pane: "main" });
  const [near, far] = [await TestViewer.open(a, pane.id), await TestViewer.open(b, pane.id)];
  await far.run("seq 20000; echo home is $HOME");
  for (const viewer of [near, far]) await viewer.shows(new RegExp(`19999\\s+20000\\s+home is ${a.home}`));
  await b.api("DELETE", `/conversations/${id}/panes/${pane.id}`);
  await Promise.all([near.closed, far.closed]);
});

test("a machine that is removed leaves no settings behind", async () => {
  const { a, url } = await startCluster();
  await withCodingAgent(a);
  const laptop = await TestHost.add(a, "laptop");
  onTestFinished(() => laptop.destroy());
  const itsSettings = () => runSql(url, `select from settings where strpos(key, '${laptop.id}') > 0`);
  await a.api("POST", "/coding-agents/mock/offer", { hostId: laptop.id });
  expect(await itsSettings()).not.toEqual([]);
  await a.api("DELETE", `/hosts/${laptop.id}`);
  expect(await itsSettings()).toEqual([]);
});

test("a machine is browsed, and cut off, through a gateway that does not hold its socket", async () => {
  const { a, b } = await startCluster();
  const laptop = await TestHost.add(a, "laptop");
  onTestFinished(() => laptop.destroy());
  await expect
    .poll(async () => (await b.request("GET", `/hosts/${laptop.id}/folders`)).body)
    .toMatchObject({ path: laptop.home, names: ["data"] });
  await b.api("DELETE", `/hosts/${laptop.id}`);
  await expect.poll(() => laptop.child.exitCode).toBe(1);
});

describe("at SIGTERM", () => {
  async function draining(flags) {
    const cluster = await startCluster({ flags });
    const { a, model } = cluster;
    await expect.poll(() => metric(a, "rejoin_other_gateways")).toBe(1);
    const id = await a.create({ agent: "model" });
    for (const text of ["first", "second"]) await prompt(a, id, text);
    const call = (await model.calls.take()).say("begun");
    return { ...cluster, id, call, exit: a.stop("SIGTERM") };
  }

  test("a gateway finishes its turn, and the other starts the next", async () => {
    const { a, b, model, id, call, exit } = await draining(["--drain", "50"]);
    await expect.poll(async () => (await fetch(`${a.url}/readyz`)).status).toBe(503);
    call.say(" and ended").finish();
    expect(await exit).toBe(0);
    (await model.calls.take()).say("next").finish();
    await expect.poll(() => statuses(b, id)).toEqual(["completed", "completed"]);
    expect(texts(await b.messages(id))).toContain("begun and ended");
  });

  test("a turn that outlasts its time is interrupted", async () => {
    const { b, id, exit } = await draining(["--drain", "2"]);
    expect(await exit).toBe(0);
    expect(await statuses(b, id)).toEqual(["interrupted", "queued"]);
  });

  test("every write that is committed is answered before its socket closes", async () => {
    const { a, b } = await startCluster();
    const id = await a.create();
    await a.write(id, begin("m"));
    const writer = await connect(a);
    const write = () => writer.send({ type: "write", id: "w", conversationId: id, ops: [append("m", "x")] });
    writer.ws.on("message", write);
    for (let n = 0; n < 200; n++) write();
    await writer.frames.take(({ seq }) => seq === 500);

    await a.stop("SIGTERM");
    expect(await writer.closed).toBe(1001);
    const answered = writer.frames.items.findLast(({ type }) => type === "written").seq;
    expect((await b.api("GET", `/conversations/${id}`)).conversation.head).toBe(answered);
  });
});
