import { ManualClock } from "@rejoin/testing";
import { expect, test, vi } from "vitest";
import { SocketEvents } from "../src/transport/socket-events.ts";
import { Transports } from "../src/transport/transports.ts";

test.each([
  ["webSocket", "http"],
  ["http", "webSocket"],
])("when an upgrade is slow and %s opens first, that is used, and %s is closed", async (winner, loser) => {
  const made = {};
  const opener = (name) => () => (made[name] = Object.assign(new SocketEvents(), { close: vi.fn(), send: vi.fn() }));
  const clock = new ManualClock();
  const transports = new Transports({ webSocket: opener("webSocket"), http: opener("http") }, clock);
  const socket = transports.open();
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  clock.advance(3000);
  await expect.poll(() => made.http).toBeDefined();
  expect(made.webSocket.close).not.toHaveBeenCalled();
  made[winner].emit("open");
  await opened;
  socket.send("frame");
  expect(made[winner].send).toHaveBeenCalledWith("frame");
  expect(made[loser].close).toHaveBeenCalled();
  expect(transports.areWebSocketsBlocked).toBe(winner === "http");
});
