import { DATABASE_AWAY, FaultProxy, put, TestSocket, texts } from "@rejoin/testing";
import { ChatPage } from "../chat-page.ts";
import { expect, watchfulTest } from "../fixtures.ts";
import { startStack } from "./stack.ts";

const test = watchfulTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async start({}, use) {
    let stack;
    await use(async (...given) => {
      stack = await startStack(...given);
      return stack;
    });
    await stack?.destroy();
  },
});

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const hintsCheck = async (server) =>
  (await server.api("GET", "/diagnosis")).checks.find(({ name }) => name === "Hints");

for (const order of ["server_round_robin = 0", "server_round_robin = 1"]) {
  test(`changes cross between servers, and the pooler has nothing to warn of, with ${order}`, async ({ start }) => {
    const { servers, pooler } = await start(2, order);
    const [writer, reader] = servers;
    const id = await writer.create();
    const socket = await TestSocket.open(reader.url, bearer(reader.token));
    const { sub } = await socket.subscribe(id);
    for (let n = 0; n < 20; n++) await writer.write(id, put(`m${n}`, "Across"));
    expect(await socket.changes(sub, 0, 20)).toHaveLength(20);
    expect(pooler.warnings).toEqual([]);
    expect(await hintsCheck(reader)).toMatchObject({ state: "warning" });
  });
}

test("in session mode, notifications are heard", async ({ start }) => {
  const { servers, pooler } = await start(1, "pool_mode = session");
  expect(await hintsCheck(servers[0])).toMatchObject({ state: "ok" });
  expect(pooler.warnings).toEqual([]);
});

test("a page follows a conversation while nginx, a server, the pooler and the database go down in turn", async ({
  start,
  page,
}) => {
  const { nginx, servers, pooler, postgres } = await start(2);
  const [first, second] = servers;
  for (const server of servers)
    server.expectedErrors = new RegExp(`${DATABASE_AWAY.source}|server conn crashed|server login`);
  const network = await FaultProxy.start(nginx.url);
  const chat = new ChatPage(page, network);
  const code = new URL((await first.api("POST", "/sign-in-links")).url).hash.slice(1);
  await page.request.post(`${network.url}/api/v1/session`, { data: { code } });
  const id = await first.create();
  await chat.open(id);

  const blows = {
    nginx: () => nginx.stop().then(() => nginx.start()),
    server: () => second.stop("SIGKILL"),
    pooler: () => pooler.kill().then(() => pooler.start()),
    database: () => postgres.crash().then(() => postgres.start()),
  };
  for (const [name, blow] of Object.entries(blows)) {
    await blow();
    await expect(() => first.write(id, put(name, `After the ${name}`))).toPass();
    await expect(chat.message(name)).toContainText(`After the ${name}`);
  }
  await expect(chat.status).toHaveText("Live");
  expect(await chat.copyEveryMessage("nginx")).toEqual(texts(await first.messages(id)));
  network.close();
});

test("the largest attachment passes, and a refusal comes back in the server's own words", async ({ start }) => {
  const { nginx, servers } = await start();
  const [server] = servers;
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  await server.api("PUT", `/users/${user.id}/quota`, { limitBytes: 30 * 2 ** 20 });
  await server.request("POST", "/conversations", { id: "c" }, bearer(token));
  const upload = (id) =>
    fetch(`${nginx.url}/api/v1/conversations/c/attachments/${id}?name=${id}`, {
      ...{ method: "PUT", headers: bearer(token) },
      body: Buffer.alloc(20 * 2 ** 20, id),
    });
  expect((await upload("a")).status).toBe(200);
  expect((await (await upload("b")).json()).error).toMatchObject({ reason: "quota" });
});
