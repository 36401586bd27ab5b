import type { Host } from "@rejoin/protocol";
import { Monitor } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useMachines } from "./use-machines.ts";

export interface MachineChoice {
  machines: Host[];
  /** Undefined until the machines have been read. */
  machine: Host | undefined;
  chooseMachine(id: string): void;
}

/** For a form that is about one machine at a time. `hostId` is undefined for the server's own. */
export function useMachineChoice(): MachineChoice & { hostId: string | undefined } {
  const machines = useMachines() ?? [];
  const [chosenId, chooseMachine] = useState<string>();
  const machine = machines.find(({ id }) => id === chosenId) ?? machines.find(({ local }) => local);
  return { machines, machine, chooseMachine, hostId: machine?.local ? undefined : machine?.id };
}

/** Shows nothing while there is only one. */
export function MachineSelect({ choice: { machines, machine, chooseMachine } }: { choice: MachineChoice }): ReactNode {
  if (machines.length < 2) return null;
  return (
    <label className="flex items-center gap-2 text-muted text-sm">
      <Monitor className="size-4 shrink-0" />
      <span className="w-16 shrink-0 max-sm:sr-only">Machine</span>
      <select
        className="field min-w-0 flex-1 text-ink"
        value={machine?.id}
        onChange={(event) => chooseMachine(event.target.value)}
      >
        {machines.map(({ id, name, local, online }) => (
          <option key={id} value={id}>
            {name}
            {online ? local && " (this server)" : " (not connected)"}
          </option>
        ))}
      </select>
    </label>
  );
}
