import { ChatPage } from "./chat-page.ts";
import { expect } from "./fixtures.ts";

export const signInScreen = (page) => page.getByRole("heading", { name: "Sign in to Rejoin" });
export const linkTo = async (server) => `/sign-in${new URL((await server.api("POST", "/sign-in-links")).url).hash}`;

/** Gives a function that says whether the server still knows the session that this browser has now. */
export async function watchSession({ page, server }) {
  const { credentials } = await (await page.request.get(`${server.url}/api/v1/credentials`)).json();
  const { id } = credentials.find(({ current }) => current);
  const isLive = async () => (await server.api("GET", "/credentials")).credentials.some((one) => one.id === id);
  return { isLive, revoke: () => server.api("DELETE", `/credentials/${id}`) };
}

/** With no page load, so that it works offline. */
export async function openSettings(chat) {
  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await expect(chat.page.getByRole("region", { name: "Appearance" })).toBeVisible();
}

/** Signs a page in as a new guest, who may write in a conversation. */
export async function joinAsGuest({ server, network }, page, conversationId, name) {
  const { user, url } = await server.api("POST", "/invitations", { name });
  const member = `/conversations/${conversationId}/members/${user.id}`;
  const share = (access = "write") => server.api("PUT", member, { access });
  await share();
  await page.request.post(`${network.url}/api/v1/session`, { data: { code: new URL(url).hash.slice(1) } });
  return Object.assign(new ChatPage(page, network), {
    id: user.id,
    share,
    unshare: () => server.api("DELETE", member),
    write: (...ops) =>
      page.request.post(`${network.url}/api/v1/conversations/${conversationId}/writes`, { data: { ops } }),
  });
}

/** The second click comes after `between`, to the same place, whatever is there by then. */
export async function doubleClick(target, between = async () => {}) {
  const { mouse } = target.page();
  await target.hover();
  for (const clickCount of [1, 2]) {
    await mouse.down({ clickCount });
    await mouse.up({ clickCount });
    if (clickCount === 1) await between();
  }
}
