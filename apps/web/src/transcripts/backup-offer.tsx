import { AGENT_NAMES } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";

/** Asks the owner once, if an agent's folder is there. Until they agree, nothing in it is read. */
export function BackupOffer(): ReactNode {
  const { asked = true, roots = [] } = useRead("getImportStatus").data ?? {};
  const follow = useAction("followRoots", ["getImportStatus"]);
  const agents = new Set(roots.filter(({ exists }) => exists).map(({ agent }) => agent));
  const offered = roots.filter(({ agent }) => agents.has(agent));
  if (asked || offered.length === 0) return null;
  return (
    <section
      aria-label="Back up transcripts"
      className="mx-4 mb-6 flex max-w-md flex-col gap-3 rounded-2xl border bg-panel p-5 text-sm"
    >
      <h2 className="font-semibold text-base">Keep your agents' history</h2>
      <p className="text-muted">
        Agents delete old transcripts. Rejoin can back these up as they are written, search them, and put them back. It
        has not read them, and they stay on your server.
      </p>
      <ul className="flex flex-col gap-1">
        {offered.map(({ agent, dir }) => (
          <li key={dir} className="wrap-anywhere">
            <span className="font-medium">{AGENT_NAMES[agent]}</span> <span className="text-muted">{dir}</span>
          </li>
        ))}
      </ul>
      <ErrorText error={follow.error} />
      <div className="flex gap-2">
        <Button tone="primary" disabled={follow.isPending} onClick={() => follow.mutate({ roots: offered })}>
          Back them up
        </Button>
        <Button disabled={follow.isPending} onClick={() => follow.mutate({ roots: [] })}>
          Not now
        </Button>
      </div>
    </section>
  );
}
