import { append, begin, edit, finish, put, remove, reply, turn } from "@rejoin/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { DATABASES, newConversation, openStore } from "./open-store.ts";

describe.each(Object.entries(DATABASES))("on %s", (_, prepare) => {
  let database;
  let store;
  let access;
  let guest;
  beforeAll(async () => {
    database = await prepare();
    store = await openStore(database.location);
    await store.accounts.ensureUser({ id: "guest", name: "Guest" });
  });
  afterAll(async () => {
    await store.close();
    database.cleanUp();
  });
  beforeEach(async () => {
    access = await newConversation(store);
    guest = { ...access, userId: "guest" };
    await store.setMember(access, "guest", "write");
  });

  const write = (...ops) => store.write(access, { ops });
  const readAll = async (who = access) => store.readMarks.advance(who, (await store.getConversation(who)).head);
  const firstUnread = async () => (await store.readMarks.get(access)).firstUnreadId;
  async function listed({ userId, conversationId } = access) {
    const { conversations } = await store.listConversations(userId, { limit: 200 });
    return conversations.find(({ id }) => id === conversationId);
  }

  test("an answer is unread once it is whole, for each user until they read it", async () => {
    await write(put("q", "question"), turn("t", "running"), begin("a"), append("a", "half"));
    expect(await listed()).toMatchObject({ running: true, unread: false, needsYou: null });
    await readAll();
    await write(finish("a"), turn("t", "completed"));
    expect(await listed()).toMatchObject({ running: false, unread: true });
    expect(await firstUnread()).toBe("a");

    await readAll();
    expect([(await listed()).unread, (await listed(guest)).unread, await firstUnread()]).toEqual([false, true, null]);
    await write(reply("b", "taken back"), remove("b"));
    expect((await listed()).unread).toBe(false);
  });

  test("the place where a reader left off is not moved by an edit above it, or by a prompt that they queued", async () => {
    await write(reply("old", "old"), reply("seen", "seen"), begin("a"), put("queued", "next"));
    await readAll();
    await write(edit("old", { text: "edited" }), finish("a"), reply("b", "second"));
    expect(await firstUnread()).toBe("a");
  });

  test("a mark goes neither backwards nor past the head", async () => {
    const head = await write(reply("a", "one"));
    expect(await store.readMarks.advance(access, head + 100)).toBe(true);
    expect(await store.readMarks.advance(access, 1)).toBe(false);
    expect(await store.readMarks.get(access)).toEqual({ seq: head, firstUnreadId: null });
    await write(reply("b", "two"));
    expect(await firstUnread()).toBe("b");
  });

  test("a permission request needs the owner until it is answered, even if they have seen it", async () => {
    await write(turn("t", "running"), begin("p", { kind: "permission" }));
    await readAll();
    expect([(await listed()).needsYou, (await listed(guest)).needsYou]).toEqual(["permission", null]);
    await write(finish("p"));
    expect((await listed()).needsYou).toBe(null);
  });

  test("a turn that broke off needs a reader until they see it, or another begins", async () => {
    await write(turn("t", "failed"));
    await readAll(guest);
    expect([(await listed()).needsYou, (await listed(guest)).needsYou]).toEqual(["failed", null]);
    await write(turn("u", "running"));
    expect((await listed()).needsYou).toBe(null);
    await write(turn("u", "interrupted"));
    expect((await listed()).needsYou).toBe("interrupted");
    await write(turn("v", "cancelled"));
    expect((await listed()).needsYou).toBe(null);
  });

  test("a transcript is not unread until it has been opened here", async () => {
    const imported = (id) =>
      store.mutate({
        ...access,
        needs: { messages: [id] },
        apply(changeset) {
          changeset.apply(reply(id, "from the terminal"), "importer");
          changeset.noteReading({ ...changeset.conversation, reading: { basis: "1" } });
        },
      });
    await imported("a");
    expect((await listed()).unread).toBe(false);
    await readAll();
    await imported("b");
    expect([(await listed()).unread, await firstUnread()]).toEqual([true, "b"]);
  });

  test("someone who has lost access can neither see nor move a mark", async () => {
    await store.setMember(access, "guest", null);
    await expect(store.readMarks.get(guest)).rejects.toMatchObject({ code: "not_found" });
    await expect(store.readMarks.advance(guest, 1)).rejects.toMatchObject({ code: "not_found" });
  });
});
