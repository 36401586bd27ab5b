import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { createDatabase, endChild, freePort, TestServer, untilPrinted } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

test("the example app gives a chat's token, and takes its prompts, only from the visitor whose chat it is", async () => {
  const [rejoin, port] = [await TestServer.start({ REJOIN_DATABASE_URL: await createDatabase() }), await freePort()];
  onTestFinished(() => rejoin.destroy());
  const env = {
    HOME: rejoin.home,
    PORT: port,
    MODEL_URL: rejoin.url,
    REJOIN_URL: rejoin.url,
    REJOIN_TOKEN: rejoin.token,
  };
  const cwd = fileURLToPath(new URL("../../../examples/ai-chat", import.meta.url));
  const app = spawn(process.execPath, ["--import", "tsx", "server.ts"], { cwd, env });
  onTestFinished(() => endChild(app, "SIGKILL"));
  await untilPrinted(app, /Open http/);
  const post = (path, cookie = "", body = {}) =>
    fetch(`http://127.0.0.1:${port}/api${path}`, { method: "POST", headers: { cookie }, body: JSON.stringify(body) });
  async function visit() {
    const reply = await post("/chats");
    return { id: await reply.text(), cookie: reply.headers.get("set-cookie").split(";")[0] };
  }

  expect((await post(`/chat/${await rejoin.create()}/token`)).status).toBe(403);
  const [ann, bob] = [await visit(), await visit()];
  expect(await (await post(`/chat/${ann.id}/token`, ann.cookie)).json()).toHaveProperty("token");
  for (const cookie of [bob.cookie, ""]) {
    expect((await post(`/chat/${ann.id}/token`, cookie)).status).toBe(403);
    expect((await post("/chat", cookie, { id: ann.id, messages: [] })).status).toBe(403);
  }
});
