import { useMemo, useState } from "react";
import type { Row } from "../chat/rows.ts";
import type { Destination } from "../chat/transcript.tsx";
import { type Run, Runs } from "./runs.ts";

interface Folded {
  rows: Row[];
  runs: Runs;
  toggle(run: Run): void;
}

export function useRuns(unfolded: Row[], { messageId }: Destination): Folded {
  const [state, setState] = useState(() => ({ runs: new Runs() }));
  const { runs } = state;
  const rows = useMemo(() => {
    if (messageId) state.runs.keep(messageId);
    return state.runs.fold(unfolded);
  }, [state, unfolded, messageId]);
  const toggle = (run: Run): void => {
    runs.toggle(run);
    setState({ runs });
  };
  return { rows, runs, toggle };
}
