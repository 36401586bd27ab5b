import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { TestViewer } from "@rejoin/testing";

/** A conversation in a folder of its own, whose commands note in the file `ran` that they have run. */
export async function withPanes(server, name = `app-${process.hrtime.bigint()}`) {
  const workspace = join(realpathSync(server.home), name);
  mkdirSync(workspace);
  const id = await server.create({ workspace });
  const read = (file) => (existsSync(join(workspace, file)) ? readFileSync(join(workspace, file), "utf8") : "");
  const view = (paneId) => TestViewer.open(server, paneId);
  const entry = async () => (await server.api("GET", "/tree")).conversations.find((one) => one.id === id);
  return {
    id,
    workspace,
    read,
    view,
    entry,
    open: async (pane, fields) => (await server.api("POST", `/conversations/${id}/panes`, { pane, ...fields })).pane.id,
    pin: (fields) => server.api("PUT", `/conversations/${id}/pin`, fields),
    /** Once each pane's shell has done all that it was given. */
    async ran() {
      for (const pane of (await entry()).panes) {
        const viewer = await view(pane.id);
        await viewer.run(":");
        viewer.close();
      }
      return read("ran").split("\n").filter(Boolean);
    },
  };
}
