import type { ChangedFile } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { LineCounts } from "./line-counts.tsx";
import { FilePath } from "./long-list.tsx";
import { PatchView } from "./patch-view.tsx";
import { ReadState } from "./read-state.tsx";

const OPAQUE = {
  binary: "It is a binary file.",
  large: "It is too large for a checkpoint, so it has no diff, and a restore leaves it alone.",
};

interface ChangedFileProps {
  conversationId: string;
  file: ChangedFile;
  turnId: string;
  /** The diff begins before this earlier turn. */
  sinceTurnId?: string;
  isOpenAtFirst?: boolean;
}

/** A line of a list of changes, which opens into its diff. */
export function ChangedFileView({ file, isOpenAtFirst = false, ...turns }: ChangedFileProps): ReactNode {
  const { path, oldPath, change, opaque } = file;
  const [isOpen, setOpen] = useState(isOpenAtFirst);
  return (
    <>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="group flex min-h-9 w-full items-center gap-2 py-1 text-left pointer-coarse:min-h-11"
      >
        <ChevronRight className="size-3.5 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90" />
        <span className="min-w-0 flex-1">
          <FilePath path={path} />{" "}
          <span className="text-muted text-xs">
            {change !== "modified" && change}
            {oldPath && " from "}
            {oldPath && <FilePath path={oldPath} />}
          </span>
        </span>
        {opaque ? <span className="text-muted">{opaque}</span> : <LineCounts {...file} />}
      </button>
      {isOpen && (
        <div className="flex flex-col gap-2 pb-3">
          {opaque ? <p className="text-muted">{OPAQUE[opaque]}</p> : <Diff file={file} {...turns} />}
        </div>
      )}
    </>
  );
}

function Diff({ file: { path, oldPath }, ...turns }: ChangedFileProps): ReactNode {
  const read = useRead("getFileDiff", { ...turns, path, oldPath });
  if (!read.data) return <ReadState read={read} />;
  const { patch, isCut } = read.data;
  return (
    <>
      {patch ? <PatchView patch={patch} path={path} /> : <p className="text-muted">No line of it differs.</p>}
      {isCut && <p className="text-muted">This is only the beginning of a very long diff.</p>}
    </>
  );
}
