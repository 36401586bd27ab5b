import { type ReactNode, useState } from "react";
import { counted } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";

const PAGE = 100;
/** A shorter list is quicker to read than to filter. */
const FILTER_FROM = 20;

interface LongListProps<File> {
  files: File[];
  /** More than `files` has, if the list was cut. */
  total: number;
  children(file: File): ReactNode;
}

/** Files, a hundred at a time. */
export function LongList<File extends { path: string }>({ files, total, children }: LongListProps<File>): ReactNode {
  const [filter, setFilter] = useState("");
  const [shown, setShown] = useState(PAGE);
  const matches = [...files.entries()].filter(([, { path }]) => path.toLowerCase().includes(filter.toLowerCase()));
  return (
    <div className="flex flex-col gap-2 text-sm">
      {(files.length >= FILTER_FROM || filter) && (
        <input
          type="search"
          aria-label="Filter the files"
          placeholder="Filter the files"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
          className="field"
        />
      )}
      <ul aria-label="Files" className="divide-y">
        {/* Two names that are not UTF-8 can read the same. */}
        {matches.slice(0, shown).map(([index, file]) => (
          <li key={`${index} ${file.path}`}>{children(file)}</li>
        ))}
      </ul>
      {filter && matches.length === 0 && <p className="text-muted">No file's path has that in it.</p>}
      {matches.length > shown && (
        <Button className="self-start" onClick={() => setShown(shown + PAGE)}>
          Show more ({(matches.length - shown).toLocaleString("en")} left)
        </Button>
      )}
      {total > files.length && (
        <p className="text-muted">The list leaves out {counted(total - files.length, "file")}.</p>
      )}
    </div>
  );
}

export function FilePath({ path }: { path: string }): ReactNode {
  return (
    <bdi dir="ltr" className="whitespace-pre-wrap font-mono text-[0.8125rem] wrap-anywhere">
      {path}
    </bdi>
  );
}
