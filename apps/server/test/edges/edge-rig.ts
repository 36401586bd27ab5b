import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { append, begin, createDatabase, numbered, TestServer, TestSocket, turn } from "@rejoin/testing";
import { afterAll, afterEach, beforeAll, expect } from "vitest";

export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** One server for a file's tests. After each, another user's socket and data must be unharmed. */
export function shareServer() {
  const rig = {};
  let socket;
  let sub;
  let head;
  let written = "";

  beforeAll(async () => {
    // Panes run `cat`, and no program can be found, so that nothing which a test makes up is ever run.
    const url = await createDatabase();
    rig.server = await TestServer.start((home) => ({ REJOIN_DATABASE_URL: url, SHELL: join(home, "cat"), PATH: "" }));
    writeFileSync(rig.server.env.SHELL, "#!/bin/sh\nexec /bin/cat\n", { mode: 0o700 });
    const headers = bearer((await rig.server.api("POST", "/users", { name: "Bystander" })).token);
    rig.asBystander = async (method, path, body) => (await rig.server.request(method, path, body, headers)).body;
    rig.bystanderId = (await rig.asBystander("POST", "/conversations", {})).conversation.id;
    head = (await rig.asBystander("POST", `/conversations/${rig.bystanderId}/writes`, { ops: [begin("m1")] })).seq;
    socket = await TestSocket.open(rig.server.url, headers);
    ({ sub } = await socket.subscribe(rig.bystanderId));
  });

  afterEach(async () => {
    const path = `/conversations/${rig.bystanderId}`;
    written += ".";
    expect(await rig.asBystander("POST", `${path}/writes`, { ops: [append("m1", ".")] })).toEqual({ seq: ++head });
    expect(await socket.changes(sub, head - 1, head)).toMatchObject([{ text: "." }]);
    expect((await rig.asBystander("GET", `${path}/messages`)).messages).toMatchObject([{ text: written }]);
    rig.server.log = "";
  });

  afterAll(() => rig.server.destroy("SIGTERM"));

  rig.openSocket = () => TestSocket.open(rig.server.url, bearer(rig.server.token));
  /** With messages `m1` to `m3`, a streaming one, and turns. */
  rig.newConversation = async () => {
    const id = await rig.server.create({ agent: "demo" });
    await rig.server.write(id, ...numbered(3), begin("live"), turn("t1", "completed"), turn("t2", "completed"));
    return id;
  };
  return rig;
}
