import type { RestorePreview as Preview, RouteArguments } from "@rejoin/protocol";
import { followed, readKey, useRejoin } from "@rejoin/react";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useId } from "react";
import { counted } from "../lib/words.ts";
import { FilePath, LongList } from "./long-list.tsx";
import { ReadState } from "./read-state.tsx";

const OUTCOMES = { added: "brought back", modified: "changed back", deleted: "deleted", kept: "left alone" };

export type RestoreTarget = RouteArguments<"previewRestore">;

interface RestorePreviewProps extends RestoreTarget {
  /** Hears what is shown, or null while no restore is possible. It must be stable, as a state's setter is. */
  onPreview?(preview: Preview | null): void;
}

/** What restoring the files would do now, or why that cannot be done. */
export function RestorePreview({ onPreview, ...target }: RestorePreviewProps): ReactNode {
  const { api } = useRejoin();
  // An earlier dialog's answer is never shown, since the folder can change at any time.
  const read = useQuery({
    queryKey: [...readKey("previewRestore"), target, useId()],
    queryFn: () => api.call("previewRestore", target),
    networkMode: "always",
    retry: false,
    gcTime: 0,
    ...followed("previewRestore", target),
  });
  const preview = read.isSuccess ? read.data : null;
  useEffect(() => onPreview?.(preview), [onPreview, preview]);
  if (!preview) return <ReadState read={read} />;

  const { folder, files, totals } = preview;
  return (
    <div className="flex flex-col gap-2 text-sm">
      <p>
        {totals.files === 0 ? "No file" : counted(totals.files, "file")} in <FilePath path={folder} /> will change.
        {totals.files > 0 && " You can undo this afterwards."}
      </p>
      {totals.byOthers > 0 && (
        <p className="font-medium text-warn">
          You or another agent may have changed {totals.byOthers.toLocaleString("en")} of them since. That work goes
          back too.
        </p>
      )}
      {totals.kept > 0 && (
        <p className="text-muted">
          A file is left alone if it is ignored or too large, or was then, or if such a file is in its way.
        </p>
      )}
      <LongList files={files} total={totals.files + totals.kept}>
        {({ path, change, byOthers }) => (
          <div className="flex flex-wrap items-baseline gap-x-2 py-1.5">
            <FilePath path={path} />
            <span className="ml-auto text-muted">
              {byOthers && <span className="font-medium text-warn">Changed since · </span>}
              {OUTCOMES[change]}
            </span>
          </div>
        )}
      </LongList>
    </div>
  );
}
