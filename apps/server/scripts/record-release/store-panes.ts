import type { TestServer } from "@rejoin/testing";
import { WORKSPACE } from "./recording.ts";

export async function storePanes(server: TestServer): Promise<void> {
  await server.create({ id: "terminal", title: "With panes", workspace: WORKSPACE });
  await server.api("POST", "/conversations/terminal/panes", { pane: "main" });
  await server.api("POST", "/conversations/terminal/panes", { pane: "split", command: "echo opened" });
  await server.api("PUT", "/conversations/terminal/pin", { pane: "main", command: "echo pinned-$((6 * 7))" });
  await server.api("PUT", "/conversations/terminal/pin", { pane: "split", none: true });
}
