import { begin } from "@rejoin/testing";
import { expect } from "./fixtures.ts";

const OPTIONS = [{ id: "yes", label: "Allow", effect: "allow" }];
export const REQUEST = begin("p", {
  kind: "permission",
  data: { title: "Run tests", options: OPTIONS, state: "waiting" },
});

export const markOf = (id) => `/conversations/${id}/read-mark`;
export const untilRead = (server, id, seq) =>
  expect.poll(async () => (await server.api("GET", markOf(id))).seq).toBe(seq);
