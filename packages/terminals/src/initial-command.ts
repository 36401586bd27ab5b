import { type Cancel, type Clock, repeat } from "@rejoin/protocol";
import { foregroundGroup } from "./foreground.ts";
import type { Shell } from "./shell.ts";

/** A shell prints its prompt when a command ends, but one can begin in silence. */
const CHECK_MS = 200;

/** Follows whether the command that a shell was started with is still running, since a crash gives no time to ask. */
export class InitialCommandWatch {
  readonly #shell: Shell;
  readonly #save: (isRunning: boolean) => Promise<void>;
  readonly #stops: Cancel[];
  #group: number | null = null;
  /** What was last saved, or is being; null if that failed. */
  #saved: boolean | null = false;
  #saving: Promise<void> | undefined;

  constructor(shell: Shell, clock: Clock, save: (isRunning: boolean) => Promise<void>) {
    this.#shell = shell;
    this.#save = save;
    this.#stops = [shell.drawn.add(() => this.#check()), repeat(clock, CHECK_MS, () => this.#check())];
    void shell.exited.then(() => this.#stop());
  }

  /** Takes a last look. What happens to the shell afterwards is not the command's own end. */
  async finish(): Promise<void> {
    this.#check();
    this.#stop();
    await this.#saving;
  }

  #check(): void {
    const { pid, hasTakenLine } = this.#shell;
    const group = foregroundGroup(pid);
    if (group === null) return;
    // Once a person has entered a line, a new job may be theirs.
    if (group !== pid && !hasTakenLine) this.#group = group;
    const isRunning = group === this.#group;
    if (isRunning === this.#saved) return;
    this.#saved = isRunning;
    this.#saving = this.#save(isRunning).catch(() => {
      this.#saved = null;
    });
  }

  #stop(): void {
    for (const stop of this.#stops) stop();
  }
}
