import { relative } from "node:path";
import { bundlePlugin, createStarter, readManifest } from "@rejoin/plugins";
import { isPluginSource, type Plugin } from "@rejoin/protocol";
import { watch } from "chokidar";
import pLimit from "p-limit";
import { connect, type RemoteOptions, report } from "./remote.ts";

/** An editor's save is often several writes. */
const SETTLE_MS = 80;

function describe({ id, title, enabled, bundled, capabilities }: Plugin): string {
  const notes = [enabled ? "enabled" : "disabled", ...(bundled ? ["bundled"] : []), ...capabilities];
  return `${id}: ${title} (${notes.join(", ")})`;
}

export async function list(options: RemoteOptions): Promise<void> {
  const reply = await connect(options).call("listPlugins", {});
  report(options, reply, reply.plugins.map(describe).join("\n"));
}

export async function add(folder: string, options: RemoteOptions): Promise<void> {
  const built = await bundlePlugin(folder);
  const reply = await connect(options).call("installPlugin", built);
  report(options, reply, `Added ${describe(reply.plugin)}`);
}

export async function setEnabled(pluginId: string, enabled: boolean, options: RemoteOptions): Promise<void> {
  const reply = await connect(options).call("updatePlugin", { pluginId, enabled });
  report(options, reply, describe(reply.plugin));
}

export async function remove(pluginId: string, options: RemoteOptions): Promise<void> {
  report(
    options,
    await connect(options).call("removePlugin", { pluginId }),
    `Removed ${pluginId}, and what it stored.`,
  );
}

export async function create(folder: string): Promise<void> {
  const { title } = await createStarter(folder);
  console.log(
    `Wrote "${title}" to ${folder}. With the server running, try it with "rejoin plugin dev" on that folder.`,
  );
}

/** Installs the plugin again at each save. One that does not build is installed as a panel that shows why. */
export async function dev(folder: string, options: RemoteOptions): Promise<void> {
  let manifest = await readManifest(folder);
  let installedId = manifest.id;
  const install = async (): Promise<void> => {
    const built = await bundlePlugin(folder, { development: true }).catch(({ message }: Error) => {
      console.error(message);
      return { manifest, style: "", script: `throw ${JSON.stringify(message)}` };
    });
    manifest = built.manifest;
    // Found afresh each time, since a server that restarts has a new token.
    const reply = await connect(options).call("installPlugin", built);
    installedId = reply.plugin.id;
    const hint = reply.plugin.enabled ? "" : `. To see it, run "rejoin plugin enable ${manifest.id}".`;
    report(options, reply, `Installed ${describe(reply.plugin)}${hint}`);
  };

  const reinstall = async (): Promise<void> => {
    const { plugins } = await connect(options).call("listPlugins", {});
    if (plugins.some(({ id }) => id === installedId)) return install();
    console.error(`${installedId} has been removed, so its folder is no longer watched.`);
    await watcher.close();
  };

  const oneAtATime = pLimit(1);
  const installing = oneAtATime(install);
  let settling: NodeJS.Timeout | undefined;
  const ignored = (path: string): boolean => !isPluginSource(relative(folder, path).replaceAll("\\", "/"));
  const watcher = watch(folder, { ignoreInitial: true, ignored }).on("all", () => {
    clearTimeout(settling);
    settling = setTimeout(() => {
      oneAtATime(reinstall).catch(({ message }: Error) => console.error(message));
    }, SETTLE_MS);
  });
  await Promise.all([installing, new Promise<void>((ready) => watcher.once("ready", () => ready()))]);
  console.error("Watching for changes. Open it from Panels in any conversation. It stays installed after Ctrl-C.");
}
