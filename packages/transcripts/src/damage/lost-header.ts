import type { FileKey } from "@rejoin/protocol";
import type { BackupApi } from "../backup-api.ts";
import { unpack } from "../chunks.ts";
import { parseObject } from "../read/fields.ts";
import type { DamageRules, Finding, Headless } from "./finding.ts";
import type { MendParts } from "./mends.ts";

/** The file's own if a revision has it, since that alone names the model's provider. */
export async function findLostHeader(
  findings: Finding[],
  { header: rules }: DamageRules,
  { backupApi, key, headless }: { backupApi: BackupApi; key: FileKey; headless: Headless },
): Promise<MendParts["header"]> {
  const [next] = findings.flatMap(({ mend }) => (mend.type === "addHeader" ? [mend.next] : []));
  if (!rules || !next) return null;
  const { revisions } = await backupApi.call("listDigests", { file: key, endsOnly: true });
  for (const { number: revision, size } of revisions.toSorted((a, b) => b.number - a.number)) {
    if (size === 0) continue;
    const bytes = await unpack(await backupApi.call("readChunk", { file: key, revision, offset: 0 }));
    const [text = ""] = bytes.toString().split("\n", 1);
    const record = parseObject(text);
    if (record && rules.fits(record, next)) return { text, revision };
  }
  return { text: JSON.stringify(await rules.rebuild(headless, next)), revision: null };
}
