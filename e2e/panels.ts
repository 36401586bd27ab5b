/** Installs a plugin whose whole source is one script. */
export async function installPanel(server, title, source, capabilities = ["read:messages"]) {
  const manifest = JSON.stringify({ id: title.toLowerCase(), title, entry: "panel.js", capabilities });
  const files = { "manifest.json": btoa(manifest), "panel.js": btoa(source) };
  await server.api("POST", "/plugins", await server.api("POST", "/plugin-builds", { files }));
}
