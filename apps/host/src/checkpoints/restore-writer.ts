import { constants } from "node:fs";
import { chmod, copyFile, mkdir, readdir, readFile, rename, rm, rmdir, symlink, unlink } from "node:fs/promises";
import { join } from "node:path";
import type { Difference, Version } from "./compare.ts";
import { asFields, type BytePath, isPartial, look, onDisk, PARTIAL_NAME, parentsOf, toText } from "./paths.ts";
import type { FileRestorePlan } from "./restore-plan.ts";
import { remove, type Shadow } from "./shadow.ts";

/** Carries out a plan. Each file changes in one step, so a kill leaves it as it was or as it should be. */
export class RestoreWriter {
  readonly #shadow: Shadow;
  readonly #folder: string;
  readonly #plan: FileRestorePlan;
  readonly #plannedAt: number;
  readonly #staging: string;

  /** `plannedAt` is the real time at which the plan's `current` checkpoint was begun. */
  constructor(shadow: Shadow, plan: FileRestorePlan, plannedAt: number) {
    this.#shadow = shadow;
    this.#folder = shadow.folder;
    this.#plan = plan;
    this.#plannedAt = plannedAt;
    this.#staging = shadow.pathOf("staging");
  }

  /** Has git write the contents into the data folder, so that a damaged checkpoint is found before anything changes. */
  async stage(): Promise<void> {
    const blobs = new Set(this.#plan.steps.flatMap(({ to }) => to?.blob ?? []));
    await this.discard();
    await mkdir(this.#staging);
    const call = { workTree: this.#staging, env: { GIT_INDEX_FILE: join(this.#staging, "index") } };
    const input = asFields([...blobs].map((blob) => `100644 ${blob}\t${blob}`));
    await this.#shadow.git(["update-index", "-z", "--index-info"], { ...call, input });
    await this.#shadow.git(["checkout-index", "--all"], call);
  }

  discard(): Promise<void> {
    return remove(this.#staging);
  }

  /** Goes on past a file that cannot be changed, and gives a line for each. */
  async write(): Promise<string[]> {
    const { steps, current } = this.#plan;
    const failures: string[] = [];
    if (steps.length > 0 && !(await look(this.#folder, ""))) await mkdir(this.#folder);
    // An earlier restore was killed while it wrote these.
    for (const path of current.leftOut) if (isPartial(path)) await rm(onDisk(this.#folder, path), { force: true });
    // Deletions first, since a file may stand where a folder is wanted.
    for (const step of [...steps.filter(({ to }) => !to), ...steps.filter(({ to }) => to)]) {
      await this.#take(step).catch(({ code, message }: NodeJS.ErrnoException) =>
        failures.push(`${toText(step.path)} (${code ?? message})`),
      );
    }
    // Last, so that a folder whose files are all replaced is still the one that a shell stands in.
    const parents = new Set(steps.flatMap(({ path, to }) => (to ? [] : parentsOf(path))));
    for (const parent of [...parents].sort().reverse()) {
      // It fails unless the folder is empty.
      if (await this.#isReachable(parent)) await rmdir(onDisk(this.#folder, parent)).catch(() => {});
    }
    return failures;
  }

  async #take({ path, from, to }: Difference): Promise<void> {
    if (to) await this.#makeParents(path);
    else if (!(await this.#isReachable(path))) return;
    const file = onDisk(this.#folder, path);
    const stats = await look(this.#folder, path);
    if (stats?.isDirectory() && !from) await this.#removeEmpty(path);
    // No checkpoint holds what somebody has saved in the meantime.
    else if (stats && (!from || (stats.mtimeMs > this.#plannedAt + 1 && stats.mtimeMs <= Date.now() + 1)))
      throw new Error("it has just been changed");

    if (to?.blob) await this.#put(path, join(this.#staging, to.blob), to.mode);
    else if (to && stats?.isFile()) await chmod(file, to.mode);
    else if (!to && stats) await unlink(file);
  }

  async #put(path: BytePath, staged: string, mode: Version["mode"]): Promise<void> {
    const partial = onDisk(this.#folder, path.slice(0, path.lastIndexOf("/") + 1) + PARTIAL_NAME);
    try {
      await rm(partial, { force: true });
      if (mode === "link") await symlink(await readFile(staged), partial);
      else {
        // A copy begins with its source's permissions, and the file may be a secret.
        await chmod(staged, 0o600);
        await copyFile(staged, partial, constants.COPYFILE_EXCL);
        await chmod(partial, mode);
      }
      await rename(partial, onDisk(this.#folder, path));
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    }
  }

  /** Never through a link, which could lead out of the folder. */
  async #makeParents(path: BytePath): Promise<void> {
    for (const parent of parentsOf(path)) {
      if ((await look(this.#folder, parent))?.isDirectory()) continue;
      await mkdir(onDisk(this.#folder, parent));
      await chmod(onDisk(this.#folder, parent), this.#plan.target.modeOf(`${parent}/`, true) | 0o700);
    }
  }

  async #isReachable(path: BytePath): Promise<boolean> {
    for (const parent of parentsOf(path)) if (!(await look(this.#folder, parent))?.isDirectory()) return false;
    return true;
  }

  /** Fails if it holds anything but folders. */
  async #removeEmpty(path: BytePath): Promise<void> {
    if ((await look(this.#folder, path))?.isDirectory())
      for (const name of await readdir(onDisk(this.#folder, path), "latin1"))
        await this.#removeEmpty(`${path}/${name}`);
    await rmdir(onDisk(this.#folder, path));
  }
}
