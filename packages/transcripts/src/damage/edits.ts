import { RejoinError } from "@rejoin/protocol";
import type { SourceFile } from "../disk/source-file.ts";
import type { LinePlace } from "../read/json-lines.ts";
import type { Finding } from "./finding.ts";
import { applyMend, type MendParts } from "./mends.ts";

const NEWLINE = 0x0a;

/** The findings that end on one line are mended together. */
interface Edit extends LinePlace {
  findings: Finding[];
}

export interface Rewrite extends MendParts {
  findings: Finding[];
  /** Up to this byte, every line must stay where it is. */
  fixedBytes: number;
}

/** The mended file, piece by piece. All that lies between the edits is passed on byte for byte. */
export async function* mendedBytes(file: SourceFile, rewrite: Rewrite): AsyncGenerator<Buffer> {
  let copied = 0;
  for (const edit of editsOf(rewrite.findings)) {
    yield* file.pieces(edit.start, copied);
    yield await replacementFor(edit, file, rewrite);
    copied = edit.end;
  }
  yield* file.pieces(file.size, copied);
}

/** Throws what writing it would, so that a preview promises nothing that cannot be done. */
export async function assertMendable(file: SourceFile, rewrite: Rewrite): Promise<void> {
  for (const edit of editsOf(rewrite.findings)) await replacementFor(edit, file, rewrite);
}

function editsOf(findings: Finding[]): Edit[] {
  const byEnd = new Map<number, Edit>();
  for (const finding of findings) {
    const { place } = finding;
    const edit = byEnd.get(place.end) ?? { ...place, findings: [] };
    byEnd.set(place.end, { ...edit, start: Math.min(edit.start, place.start), findings: [...edit.findings, finding] });
  }
  return [...byEnd.values()].sort((a, b) => a.end - b.end);
}

async function replacementFor(
  { line, start, end, findings }: Edit,
  file: SourceFile,
  rewrite: Rewrite,
): Promise<Buffer> {
  const before = (await file.read(start, end - start)).toString();
  const after = Buffer.from(findings.reduce((text, { mend }) => applyMend(mend, text, rewrite), before));
  if (start >= rewrite.fixedBytes) return after;
  if (after.length > end - start) {
    const trouble = `Mending line ${line} would make it longer, and a fork of this session counts on its length.`;
    throw new RejoinError("conflict", `${trouble} Nothing was changed.`, { reason: "forked" });
  }
  // JSON takes spaces after a value, and agents pass over a blank line.
  const padded = Buffer.alloc(end - start, " ");
  after.subarray(0, -1).copy(padded);
  padded[padded.length - 1] = NEWLINE;
  return padded;
}
