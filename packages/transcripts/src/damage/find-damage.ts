import { realpath } from "node:fs/promises";
import type { Problem, TranscriptAgent } from "@rejoin/protocol";
import { LRUCache } from "lru-cache";
import { fingerprintOf, SourceFile } from "../disk/source-file.ts";
import { FORMATS } from "../formats/index.ts";
import { JsonLines } from "../read/json-lines.ts";
import { Memory } from "../read/memory.ts";
import { type DamageRules, type Finding, problemOf } from "./finding.ts";

const MAX_REMEMBERED_FILES = 100;

/** All of it, in the order of the file. */
export async function findDamage(file: SourceFile, rules: DamageRules): Promise<Finding[]> {
  const memory = new Memory();
  const finder = rules.createFinder(memory, Number.POSITIVE_INFINITY);
  const lines = new JsonLines(memory, (line) => finder.read(line));
  for await (const bytes of file.pieces()) Array.from(lines.push(bytes));
  return finder.findings();
}

/** Judges sessions' files as they are on disk. Each is read again only once it has changed. */
export class DamageChecks {
  readonly #verdicts = new LRUCache<string, Problem[]>({ max: MAX_REMEMBERED_FILES });

  /** One that cannot be read is left for its agent to judge. */
  async problemsOf(agent: TranscriptAgent, path: string): Promise<Problem[]> {
    const { damage } = FORMATS[agent];
    if (!damage) return [];
    try {
      return await SourceFile.use(await realpath(path), async (file) => {
        const key = `${path} ${fingerprintOf(file.stats)}`;
        const problems = this.#verdicts.get(key) ?? (await findDamage(file, damage)).map(problemOf);
        this.#verdicts.set(key, problems);
        return problems;
      });
    } catch {
      return [];
    }
  }
}
