import type { Host, RouteReply } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { LastHeard } from "../machines/last-heard.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { MachinePairing } from "./machine-pairing.tsx";
import { NameForm } from "./name-form.tsx";
import { Removal } from "./removal.tsx";
import { Section } from "./section.tsx";

export function MachinesSection(): ReactNode {
  const list = useRead("listHosts");
  const add = useAction("addHost", ["listHosts"]);
  // Kept apart from the action, so that a code is not lost when asking for the next one fails.
  const [pairing, setPairing] = useState<RouteReply<"addHost"> | null>(null);
  const pair = (name: string, done?: () => void): void => {
    const onSuccess = (reply: RouteReply<"addHost">): void => {
      setPairing(reply);
      done?.();
    };
    add.mutate({ name }, { onSuccess });
  };
  const [removing, setRemoving] = useState<Host | null>(null);
  const [restarting, setRestarting] = useState<Host | null>(null);
  const machines = list.data?.hosts ?? [];
  // Another tab may have restarted it, and new work may be running there.
  if (restarting && !machines.some(({ id, outdated }) => id === restarting.id && outdated)) setRestarting(null);
  const paired = machines.find(({ id }) => id === pairing?.host.id);

  return (
    <Section title="Machines">
      <Hint>
        Coding agents, terminals and backups can run on any of these. Another machine needs only to be able to reach
        this server.
      </Hint>
      <Items>
        {machines.map((machine) => (
          <Item key={machine.id} name={machine.name} detail={<State machine={machine} />}>
            {machine.local && machine.online && machine.outdated && (
              <Button onClick={() => setRestarting(machine)}>Restart</Button>
            )}
            {!machine.local && !machine.lastHeardAt && <Button onClick={() => pair(machine.name)}>New code</Button>}
            {!machine.local && (
              <IconButton icon={Trash2} label={`Remove ${machine.name}`} onClick={() => setRemoving(machine)} />
            )}
          </Item>
        ))}
      </Items>
      <NameForm label="Machine's name" verb="Add machine" onSubmit={pair} />
      <ErrorText error={list.error ?? add.error} />
      {pairing && paired && <MachinePairing key={pairing.token} pairing={pairing} machine={paired} />}
      {removing && (
        <Removal
          title={`Remove ${removing.name}?`}
          verb="Remove"
          route="removeHost"
          input={{ hostId: removing.id }}
          outdates="listHosts"
          onClose={() => setRemoving(null)}
        >
          {removing.lastHeardAt
            ? `It is cut off at once, and its running turns are interrupted. Its conversations and backups stay here. ${removing.online ? "" : "Whatever its agents have done since it was last heard will never arrive."}`
            : "Its code stops working."}
        </Removal>
      )}
      {restarting && <Restart machine={restarting} onClose={() => setRestarting(null)} />}
    </Section>
  );
}

function State({ machine }: { machine: Host }): ReactNode {
  const { local, online, lastHeardAt, outdated } = machine;
  return (
    <>
      {local && "This server's own. "}
      {online && "Connected."}
      {!online && !lastHeardAt && "Waiting to be paired."}
      {!online && lastHeardAt && (
        <>
          Not connected. Last heard <LastHeard machine={machine} />.
        </>
      )}
      {outdated && (
        <span className="block text-warn">
          {local
            ? "Out of date. It restarts by itself once nothing is running on it."
            : "Out of date. Upgrade Rejoin on that machine, and restart it there."}
        </span>
      )}
    </>
  );
}

function Restart({ machine, onClose }: { machine: Host; onClose(): void }): ReactNode {
  const restart = useAction("restartHost");
  return (
    <Question
      title={`Restart Rejoin on ${machine.name}?`}
      verb="Restart"
      tone="danger"
      action={restart}
      onConfirm={() => restart.mutate({ hostId: machine.id }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="text-muted">
        Its running turns are interrupted, and can be continued. Whatever is running in its terminals is ended.
      </p>
    </Question>
  );
}
