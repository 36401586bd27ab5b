import type { Conversation } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { FolderBrowser } from "../machines/folder-browser.tsx";
import { MachineSelect } from "../machines/machine-select.tsx";
import { useMachines } from "../machines/use-machines.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { ROW } from "../ui/row.ts";
import { useFork } from "./use-fork.ts";

/** For a note that says why the conversation cannot go on where it is. */
export function MoveButton({ conversation, tone }: { conversation: Conversation; tone?: "primary" }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button tone={tone} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        Move
      </Button>
      {isOpen && <MoveDialog conversation={conversation} onClose={() => setOpen(false)} />}
    </>
  );
}

export function MoveDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }): ReactNode {
  const conversationId = conversation.id;
  const machines = useMachines() ?? [];
  const [machineId = conversation.hostId, setMachineId] = useState<string>();
  const machine = machines.find(({ id }) => id === machineId) ?? machines.find(({ local }) => local);
  const hostId = machine?.id;
  // Only a folder that is whole is checked: one that has been picked, or whose field has been left.
  const [{ typed, settled }, setFolder] = useState({ typed: "", settled: "" });
  const settle = (folder: string): void => setFolder({ typed: folder, settled: folder.trim() });
  const chooseMachine = (id: string): void => {
    setMachineId(id);
    settle("");
  };
  const checkouts = useRead("planMove", hostId ? { conversationId, hostId } : null).data?.checkouts ?? [];
  const plan = useRead("planMove", hostId ? { conversationId, hostId, workspace: settled || undefined } : null);
  const recent = useRead("listCodingAgents", hostId ? { hostId } : null).data?.workspaces ?? [];
  const [isBrowsing, setBrowsing] = useState(false);
  const fork = useFork(onClose);
  // Enter in the field shows what there is to know first.
  const confirm = (): void =>
    typed.trim() === settled ? fork.mutate({ conversationId, hostId, workspace: settled }) : settle(typed);
  const trouble = plan.failureReason;

  return (
    <>
      <Question
        title="Move"
        verb="Move"
        tone="primary"
        action={{ ...fork, isPending: fork.isPending || (plan.isPending && !trouble) }}
        onConfirm={confirm}
        onClose={onClose}
      >
        <p className="text-muted text-sm">
          The conversation goes on in another folder, as a new version. No file is moved.
        </p>
        <MachineSelect choice={{ machines, machine, chooseMachine }} />
        <div className="flex gap-2">
          <input
            aria-label="Folder"
            placeholder="Folder"
            required
            className="field min-w-0 flex-1"
            value={typed}
            autoCapitalize="none"
            spellCheck={false}
            onChange={({ target }) => setFolder({ typed: target.value, settled })}
            onBlur={() => settle(typed)}
          />
          <Button aria-haspopup="dialog" disabled={!machine} onClick={() => setBrowsing(true)}>
            Browse
          </Button>
        </div>
        {checkouts.length > 0 && (
          <section aria-label="Checkouts of the same remote" className="text-sm">
            <h3 className="px-2.5 font-medium text-muted text-xs">Checkouts of the same remote</h3>
            {checkouts.map((path) => (
              <button key={path} type="button" className={`${ROW} wrap-anywhere`} onClick={() => settle(path)}>
                {path}
              </button>
            ))}
          </section>
        )}
        <div role="status" className="flex flex-col gap-1 text-sm text-warn wrap-anywhere empty:hidden">
          {plan.data?.warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </div>
        {!fork.error && <ErrorText error={trouble} />}
      </Question>
      {isBrowsing && machine && (
        <FolderBrowser
          {...{ machine, recent }}
          start={typed.trim()}
          onChoose={(folder) => {
            settle(folder);
            setBrowsing(false);
          }}
          onClose={() => setBrowsing(false)}
        />
      )}
    </>
  );
}
