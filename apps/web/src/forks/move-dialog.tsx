import type { Conversation } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { MachineSelect } from "../machines/machine-select.tsx";
import { useMachines } from "../machines/use-machines.ts";
import { Button } from "../ui/button.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { ROW } from "../ui/row.ts";
import { FolderField } from "./folder-field.tsx";
import { useFork } from "./use-fork.ts";
import { useLeftBehind } from "./use-left-behind.tsx";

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
  // The server checks only the `settled` folder, which was picked or confirmed, and never a half-typed path.
  const [{ typed, settled }, setFolder] = useState({ typed: "", settled: "" });
  const settle = (folder: string): void => setFolder({ typed: folder, settled: folder.trim() });
  const chooseMachine = (id: string): void => {
    setMachineId(id);
    settle("");
  };
  const checkouts = useRead("planMove", hostId ? { conversationId, hostId } : null).data?.checkouts ?? [];
  const plan = useRead("planMove", hostId ? { conversationId, hostId, workspace: settled || undefined } : null);
  const fork = useFork(onClose);
  const { stop, leftBehind } = useLeftBehind(conversationId);
  const { api } = useRejoin();
  // A warning that has not been on the screen yet is shown first, and it then takes a second press.
  const move = useAction(async (workspace: string) => {
    if (hostId === conversation.hostId && workspace.replace(/(.)\/+$/, "$1") === conversation.workspace)
      throw new Error("The conversation is in that folder already.");
    const seen = plan.data?.warnings ?? [];
    const { warnings } = await api.call("planMove", { conversationId, hostId: hostId ?? "", workspace });
    if (warnings.some((warning) => !seen.includes(warning))) settle(workspace);
    else await fork.mutateAsync({ conversationId, hostId, workspace, stop });
  });
  const trouble = plan.failureReason;

  return (
    <Question
      title="Move"
      verb="Move"
      tone="primary"
      action={{ ...move, isPending: move.isPending || !machine }}
      onConfirm={() => move.mutate(typed.trim())}
      onClose={onClose}
    >
      <p className="text-muted text-sm">
        The conversation goes on in another folder, as a new version. No file is moved.
      </p>
      <MachineSelect choice={{ machines, machine, chooseMachine }} />
      <FolderField
        machine={machine}
        value={typed}
        onType={(text) => setFolder({ typed: text, settled })}
        onPick={settle}
      />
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
      {leftBehind}
      {!move.error && <ErrorText error={trouble} />}
    </Question>
  );
}
