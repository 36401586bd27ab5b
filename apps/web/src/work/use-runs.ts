import { useMemo, useState } from "react";
import type { Row, Run } from "../chat/rows.ts";
import { Runs } from "./runs.ts";

interface Folded {
  rows: Row[];
  runs: Runs;
  toggle(run: Run): void;
}

/** No run hides the message that the reader is being led to. */
export function useRuns(unfolded: Row[], soughtId: string | null): Folded {
  const [state, setState] = useState(() => ({ runs: new Runs() }));
  const { runs } = state;
  const rows = useMemo(() => {
    if (soughtId) state.runs.keep(soughtId);
    return state.runs.fold(unfolded);
  }, [state, unfolded, soughtId]);
  const toggle = (run: Run): void => {
    runs.toggle(run);
    setState({ runs });
  };
  return { rows, runs, toggle };
}
