import { AGENT_NAMES, type JsonObject } from "@rejoin/protocol";
import { Chain, type Link } from "../../damage/chain.ts";
import {
  type DamageFinder,
  type DamageRules,
  type Finding,
  type HeaderRules,
  recordsOf,
} from "../../damage/finding.ts";
import { HeaderCheck } from "../../damage/header-check.ts";
import { asObject, asText } from "../../read/fields.ts";
import type { Line } from "../../read/json-lines.ts";
import type { ReaderMemory } from "../../read/memory.ts";

const header: HeaderRules = {
  is: ({ type, id }) => type === "session" && typeof id === "string",
  fits: (record, next) => header.is(record) && "version" in record === "id" in next,
  mayFollowDamage: true,
  // Entries have had ids since version 2. A header with no version has pi give them some.
  rebuild: ({ sessionId, workspace }, { id, timestamp }) => ({
    type: "session",
    ...(id ? { version: 3 } : {}),
    id: sessionId,
    timestamp: asText(timestamp),
    cwd: workspace ?? "",
  }),
};

export const piDamage: DamageRules = {
  createFinder: (memory, limit) => new PiDamage(memory, limit),
  isRecord: ({ type, timestamp }) => typeof type === "string" && typeof timestamp === "string",
  header,
};

/** An entry with no parent is never damage: pi writes one whenever the person goes back to the first prompt. */
class PiDamage implements DamageFinder {
  readonly #header: HeaderCheck;
  readonly #chain: Chain;

  constructor(memory: ReaderMemory, limit: number) {
    this.#header = new HeaderCheck(memory, header, AGENT_NAMES.pi);
    this.#chain = new Chain(memory, { agent: AGENT_NAMES.pi, idField: "id", parentField: "parentId", limit });
  }

  read(line: Line): void {
    const entries = recordsOf(line, piDamage);
    this.#header.read(line, entries);
    for (const entry of entries) {
      const [id, parent] = [asText(entry.id), asText(entry.parentId)];
      if (!id || entry.type === "session") continue;
      if (entry.type === "compaction") this.#chain.restart();
      this.#chain.add({ id, parent, place: line.place, role: roleOf(entry), isHidden: !line.isSound });
      if (entry.type === "compaction") this.#chain.noteSummary();
    }
  }

  findings(): Finding[] {
    return [...this.#header.findings, ...this.#chain.findings()];
  }
}

/** It resumes from the last entry, of whatever kind. */
function roleOf({ message }: JsonObject): Link["role"] {
  const { role } = asObject(message);
  if (role === "user") return "prompt";
  return role === "assistant" ? "answer" : "message";
}
