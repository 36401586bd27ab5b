import type { TestServer } from "@rejoin/testing";

export const MODEL = { url: "https://model.invalid/v1", model: "unused", key: "dummy-key" };

export async function storeSettings(server: TestServer): Promise<void> {
  await server.api("PATCH", "/settings", { autoResume: true, restorePanes: true });
  await server.api("PUT", "/settings/denylist", { names: ["deploy", "rm"] });
  await server.api("PUT", "/settings/model", MODEL);
  await server.api("PUT", "/imports/roots", { roots: [{ agent: "pi", dir: "/no/such/folder" }] });

  const manifest = { id: "notes", title: "Notes", entry: "panel.js", capabilities: ["read:messages"] };
  await server.api("POST", "/plugins", { manifest, script: "document.body.append('Noted')", style: "p { margin: 0 }" });
  await server.api("PATCH", "/plugins/usage", { enabled: false });
}
