import { expect, test } from "vitest";
import { SocketLimit } from "../src/index.ts";

const own = (userId) => ({ userId, credentialId: null });
const token = (userId, conversationId) => ({ ...own(userId), scope: { conversationId } });

test("the owner, a guest, an app and each of its conversations have places of their own", () => {
  const limit = new SocketLimit("owner", { owner: 3, guest: 1, tokens: 3, tokensOfConversation: 2 });
  const fill = (principal) => {
    const taken = [];
    expect(() => {
      for (;;) taken.push(limit.take(principal));
    }).toThrow(expect.objectContaining({ code: "rate_limited", reason: "sockets" }));
    return taken;
  };
  const [first, ...rest] = [token("owner", "a"), token("owner", "b"), own("owner"), own("guest")].map(fill);
  expect([first, ...rest].map(({ length }) => length)).toEqual([2, 1, 3, 1]);

  first[0]();
  first[0]();
  expect(fill(token("owner", "c"))).toHaveLength(1);
});
