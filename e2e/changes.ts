import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "./fixtures.ts";
import { test as withMachines } from "./machines.ts";

/** A coding conversation whose folder a test can change. Its machines have git. */
export const test = withMachines.extend({
  async project({ server, agent }, use) {
    await use(await openProject(server, agent, server.home));
  },
});

export async function openProject(server, agent, home, hostId) {
  const folder = join(home, "app");
  mkdirSync(folder);
  linkGit(home);
  const id = await server.create({ agent: "claude", workspace: folder, hostId });
  let prompts = 0;
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
  };
  async function begin() {
    await server.api("POST", `/conversations/${id}/prompts`, { id: `p${++prompts}`, text: "Change it" });
    return agent.prompts.take();
  }
  return {
    ...{ id, folder, write, begin },
    read: (name) => readFileSync(join(folder, name), "utf8"),
    async turn(files) {
      const prompt = await begin();
      write(files);
      prompt.say("I have changed it.").finish();
      await expect.poll(async () => (await server.turns(id)).at(-1).status).toBe("completed");
    },
  };
}

function linkGit(home) {
  writeFileSync(join(home, "bin", "git"), `#!/bin/sh\nPATH='${process.env.PATH}' exec git "$@"\n`, { mode: 0o755 });
}

export const dialog = (page, name) => page.getByRole("dialog", { name });
export const files = (within) => within.getByRole("list", { name: "Files" }).getByRole("listitem");
