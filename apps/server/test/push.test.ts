import { MockModel, MockPushService, TestServer } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

test("a device hears of a turn that a quit or a crash interrupts, until it turns notifications off", async () => {
  const [service, model] = [await MockPushService.start(), await MockModel.start()];
  const server = await TestServer.start({
    REJOIN_PUSH_ORIGINS: service.url,
    REJOIN_MODEL_URL: model.url,
    REJOIN_MODEL: "mock-model",
  });
  onTestFinished(() => Promise.all([server.destroy(), service.close(), model.close()]));
  const { token } = await server.api("POST", "/tokens", { label: "phone" });
  const asPhone = (method, path, body) => server.request(method, path, body, { authorization: `Bearer ${token}` });
  const target = service.subscribe((await asPhone("GET", "/push")).body.publicKey);
  await asPhone("PUT", "/push", target);
  expect((await asPhone("GET", "/push")).body.endpoint).toBe(target.endpoint);

  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const id = await server.create({ agent: "model" });
    await server.api("POST", `/conversations/${id}/prompts`, { id: "q", text: "Go on" });
    await model.calls.take();
    await server.end(signal);
    await server.start();
    expect((await service.pushes.take()).notice).toMatchObject({ body: "Interrupted before it finished.", tag: id });
  }

  server.expectedErrors = /answered 500/;
  service.refusals.push(500);
  expect((await asPhone("POST", "/push/test")).body.error.message).toMatch(/push service at .+ answered 500/);
  await asPhone("DELETE", "/push");
  expect((await asPhone("POST", "/push/test")).status).toBe(404);
});
