import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { makeScratchFolder, removeFolder, writeTo } from "@rejoin/testing";
import { ROOT } from "./example-app.ts";

async function run(program, args, options) {
  try {
    return (await promisify(execFile)(program, args, options)).stdout.trim();
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Rejoin as a newcomer installs it: from a repository in which nothing is installed or built, and which is then removed. */
export class Installation {
  folder = realpathSync(makeScratchFolder());
  repository = join(this.folder, "repository");

  async setUp(route) {
    this.env = await this.#scratchEnvironment();
    await this.#commitWorkingTree();
    this.bin = await (route === "git" ? this.#installFromGit() : this.#installAsTheReadmeSays());
    removeFolder(this.repository);
  }

  /** Runs a line as it would be typed. */
  shell(line, cwd = this.folder) {
    const PATH = [this.bin, this.env.PATH].filter(Boolean).join(delimiter);
    return run("sh", ["-ec", line], { cwd, env: { ...this.env, PATH } });
  }

  destroy() {
    removeFolder(this.folder);
  }

  async #installAsTheReadmeSays() {
    const [, lines] = /```sh\n(npm pack\n.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"));
    await this.shell(lines, this.repository);
    return join(this.env.npm_config_prefix, "bin");
  }

  async #installFromGit() {
    const project = join(this.folder, "a project");
    writeTo(join(project, "package.json"), "{}");
    const url = `git+${pathToFileURL(this.repository)}`;
    await expect(this.shell(`npm install -g ${url}`)).rejects.toThrow('Clone it, run "npm pack"');
    await this.shell(`npm install ${url}`, project);
    return join(project, "node_modules/.bin");
  }

  /** So that changes are tested before they are committed. */
  async #commitWorkingTree() {
    const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
    for (const file of listed.split("\0").filter((name) => name && existsSync(join(ROOT, name)))) {
      cpSync(join(ROOT, file), join(this.repository, file));
    }
    const commit = "git -c user.name=Test -c user.email=test@example.com commit -qm Everything";
    await this.shell(`git init -q && git add -A && ${commit}`, this.repository);
  }

  /** npm keeps this machine's settings and cache, but forgets the workspace that it was run in. */
  async #scratchEnvironment() {
    const setting = (name) => run("npm", ["config", "get", name], { cwd: this.folder });
    const isOfWorkspace = ([name]) =>
      /^(npm_(?!config_)|npm_config_(local|global)_prefix|REJOIN_|GIT_|XDG_)/.test(name);
    const HOME = join(this.folder, "home");
    mkdirSync(HOME);
    return {
      ...Object.fromEntries(Object.entries(process.env).filter((variable) => !isOfWorkspace(variable))),
      HOME,
      PATH: process.env.PATH.split(delimiter)
        .filter((folder) => !folder.includes("node_modules"))
        .join(delimiter),
      npm_config_userconfig: await setting("userconfig"),
      npm_config_globalconfig: await setting("globalconfig"),
      npm_config_cache: await setting("cache"),
      // Even under `npm run -s`, so that a failure has its words.
      npm_config_loglevel: "notice",
      npm_config_prefer_offline: "true",
      npm_config_prefix: join(this.folder, "global"),
    };
  }
}
