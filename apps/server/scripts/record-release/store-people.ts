import { createECDH, randomBytes } from "node:crypto";
import type { TestServer } from "@rejoin/testing";
import { AWKWARD_TEXT, callWith, type Facts } from "./recording.ts";
import { PUSH_ORIGIN } from "./release-server.ts";

/** A second user, and what each user has for themselves. The conversations and the plugin must be there already. */
export async function storePeople(server: TestServer): Promise<Pick<Facts, "tokens" | "guestId">> {
  const owner = await server.api("POST", "/tokens", { label: "Script" });
  const guest = await server.api("POST", "/users", { name: "Guest" });
  const former = await server.api("POST", "/users", { name: "Former guest" });
  await server.api("DELETE", `/users/${former.user.id}`);
  await server.api("PUT", `/conversations/written/members/${guest.user.id}`, { access: "write" });
  await server.api("PUT", `/conversations/archived/members/${guest.user.id}`, { access: "read" });

  const succeed = async (token: string, method: string, path: string, body?: object): Promise<void> => {
    const { status } = await callWith(server, token, method, path, body);
    if (status !== 200) throw new Error(`${method} ${path} gave ${status}.`);
  };
  for (const [token, starred, seq, note] of [
    [owner.token, "question", 4, AWKWARD_TEXT],
    [guest.token, "answer", 2, "The guest's own"],
  ]) {
    await succeed(token, "PUT", `/conversations/written/stars/${starred}`);
    await succeed(token, "PUT", "/conversations/written/list-pin");
    await succeed(token, "PUT", "/conversations/written/read-mark", { seq });
    await succeed(token, "PATCH", "/plugins/notes/storage", { key: "notes", value: [note] });
  }

  // The guest's, because no turn of theirs ends from here on, so nothing is ever pushed.
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  await succeed(guest.token, "PUT", "/push", { endpoint: `${PUSH_ORIGIN}/device`, keys });
  return { tokens: { owner: owner.token, guest: guest.token, revoked: former.token }, guestId: guest.user.id };
}
