import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, MockPushService, TestServer, writeTo } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

test("a clean-up while the server was down gives one notification, and the command puts it back", async () => {
  const service = await MockPushService.start();
  const server = await TestServer.start({ REJOIN_PUSH_ORIGINS: service.url });
  onTestFinished(() => Promise.all([server.destroy(), service.close()]));
  const { token } = await server.api("POST", "/tokens", { label: "phone" });
  const asPhone = (method, body) => server.request(method, "/push", body, { authorization: `Bearer ${token}` });
  await asPhone("PUT", service.subscribe((await asPhone("GET")).body.publicKey));
  const dir = join(server.home, ".claude/projects");
  const files = ["/work/shop", "/work/shop", "/work/blog"].map((cwd) => {
    const lines = new ClaudeLines({ cwd });
    return writeTo(join(dir, "-app", `${lines.id}.jsonl`), lines.chat("The plan", "Noted"));
  });
  await server.api("PUT", "/imports/roots", { roots: [{ agent: "claude", dir }] });
  await expect.poll(async () => (await server.api("GET", "/conversations?used=true")).conversations).toHaveLength(3);

  await server.stop("SIGTERM");
  rmSync(dir, { recursive: true });
  await server.start();
  expect((await service.pushes.take()).notice).toMatchObject({
    body: "Rejoin has kept “The plan” and 2 more, and can put them back.",
    path: "/gone",
  });

  const restoreAll = async (...flags) => (await server.command(["transcript", "restore-all", ...flags])).stdout;
  expect([await restoreAll("--project", "blog"), files.map(existsSync)]).toEqual([
    "1 restored, 0 failed.\n",
    [false, false, true],
  ]);
  expect([await restoreAll(), files.map(existsSync)]).toEqual(["2 restored, 0 failed.\n", [true, true, true]]);
  expect(service.pushes.items).toEqual([]);
});
