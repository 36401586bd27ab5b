import { useRead } from "@rejoin/react";
import { Folder } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { FolderBrowser } from "../machines/folder-browser.tsx";
import { NotConnected } from "../machines/last-heard.tsx";
import { MachineSelect } from "../machines/machine-select.tsx";
import { Button } from "../ui/button.tsx";
import { Note } from "../ui/notices.tsx";
import type { AgentChoice } from "./agent-choice.tsx";
import { InstallButton } from "./install-button.tsx";

type Coding = NonNullable<AgentChoice["coding"]>;

/** What a coding agent needs before its first prompt: a machine, to be installed there, and then a folder. */
export function CodingSetup({ choice }: { choice: AgentChoice }): ReactNode {
  const { machine, hostId, coding } = choice;
  const agent = coding?.agent;
  return (
    <>
      {coding && machine?.online === false && (
        <Note action={null}>
          <NotConnected machine={machine} /> What you send will wait for it.
        </Note>
      )}
      <div className="flex flex-col gap-2 pl-4 empty:hidden">
        <MachineSelect choice={choice} />
        {coding?.agent.state === "ready" && <FolderField {...coding} machine={machine} />}
      </div>
      {agent && agent.state !== "ready" && (
        <Note
          action={
            agent.state === "needsAdapter" ? (
              <InstallButton key={hostId} agentId={agent.id} hostId={hostId} />
            ) : (
              agent.state === "missing" && <CheckAgain hostId={hostId} />
            )
          }
        >
          <span role="status">{agent.detail}</span>
        </Note>
      )}
    </>
  );
}

function CheckAgain({ hostId }: Pick<AgentChoice, "hostId">): ReactNode {
  const { refetch, isFetching } = useRead("listCodingAgents", { hostId });
  return (
    <Button disabled={isFetching} onClick={() => refetch()}>
      Check again
    </Button>
  );
}

function FolderField({ machine, workspace, recent, setWorkspace }: Coding & Pick<AgentChoice, "machine">): ReactNode {
  const listId = useId();
  const [isBrowsing, setBrowsing] = useState(false);
  return (
    <div className="flex gap-2">
      <label className="flex min-w-0 flex-1 items-center gap-2 text-muted text-sm">
        <Folder className="size-4 shrink-0" />
        <span className="w-16 shrink-0 max-sm:sr-only">Folder</span>
        <input
          className="field min-w-0 flex-1 text-ink"
          list={listId}
          value={workspace}
          autoCapitalize="none"
          spellCheck={false}
          onChange={(event) => setWorkspace(event.target.value)}
        />
      </label>
      <datalist id={listId}>
        {recent.map((dir) => (
          <option key={dir} value={dir} />
        ))}
      </datalist>
      <Button aria-haspopup="dialog" disabled={!machine} onClick={() => setBrowsing(true)}>
        Browse
      </Button>
      {isBrowsing && machine && (
        <FolderBrowser
          machine={machine}
          start={workspace.trim()}
          recent={recent}
          onChoose={(dir) => {
            setWorkspace(dir);
            setBrowsing(false);
          }}
          onClose={() => setBrowsing(false)}
        />
      )}
    </div>
  );
}
