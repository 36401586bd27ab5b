import type { MessagePatch, Op } from "@rejoin/protocol";
import { append, begin, edit, finish, put, remove, reply, type TestServer, turn } from "@rejoin/testing";
import { AWKWARD_TEXT } from "./recording.ts";

const DATA_BY_KIND: Record<string, MessagePatch["data"]> = {
  reasoning: null,
  notice: null,
  command: null,
  error: null,
  compaction: null,
  marker: null,
  context: { label: "Rules" },
  tool: { name: "ls", state: "completed", callId: "c1", input: { all: true }, output: "a.ts" },
  diff: { path: "a.ts", oldText: null, newText: "export {};\n", callId: "c1" },
  plan: { entries: [{ text: "Look around", state: "completed" }] },
  permission: {
    title: "Run ls",
    options: [{ id: "yes", label: "Allow", effect: "allow" }],
    state: "answered",
    chosenOptionId: "yes",
  },
  image: { mediaType: "image/gif", base64: "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=" },
  "writers-own": { [AWKWARD_TEXT]: [AWKWARD_TEXT, 1.5, null] },
};

/** Conversations with no agent, filled through the write API. */
export async function storeConversations(server: TestServer): Promise<void> {
  await server.create({ id: "written", title: AWKWARD_TEXT });
  const usage = { inputTokens: 120, outputTokens: 34 };
  await server.write(
    "written",
    turn("answered", "running"),
    put("question", "Where do quokkas live?", { turnId: "answered" }),
    ...Object.entries(DATA_BY_KIND).map(([kind, data]) => reply(kind, `Of the kind ${kind}.`, { kind, data })),
    begin("answer", { turnId: "answered" }),
    put("awkward", AWKWARD_TEXT, { role: "system" }),
    put("regretted", "Forget this."),
  );
  await server.write("written", append("answer", "On an island."), finish("answer"), remove("regretted"));
  await server.write(
    "written",
    edit("notice", { text: "Edited." }),
    { type: "turn.put", turn: { id: "answered", status: "completed", usage } },
    { type: "turn.put", turn: { id: "broken", status: "failed", error: AWKWARD_TEXT } },
  );

  // It stops halfway through a character.
  await server.create({ id: "streaming", title: "Left streaming" });
  const writes: Op[][] = [
    [turn("open", "running"), begin("live")],
    [append("live", "So far ")],
    [append("live", "\ud83d")],
  ];
  for (const [index, ops] of writes.entries()) {
    await server.api("POST", "/conversations/streaming/writes", { ops, producer: { id: "writer", n: index + 1 } });
  }

  for (const id of ["archived", "deleted"]) await server.write(await server.create({ id, title: id }), put("only", id));
  await server.api("PATCH", "/conversations/archived", { archived: true });
  await server.api("DELETE", "/conversations/deleted");
}
