import { AGENT_NAMES, type Root } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { NotConnected } from "../machines/last-heard.tsx";
import { MachineSelect, useMachineChoice } from "../machines/machine-select.tsx";
import { Button } from "../ui/button.tsx";
import { Item, Items } from "../ui/items.tsx";
import { Command, ErrorText, Hint } from "../ui/notices.tsx";
import { LastBackup } from "./last-backup.tsx";
import { Section } from "./section.tsx";

export function TranscriptsSection(): ReactNode {
  const choice = useMachineChoice();
  const { machine, hostId } = choice;
  const isAway = machine?.online === false;
  const status = useRead("getImportStatus", { hostId });
  const follow = useAction("followRoots", ["getImportStatus"]);
  const { roots = [], importers = [] } = status.data ?? {};
  const followed: Root[] = roots.filter((root) => root.followed);
  const [extra, setExtra] = useState<Root>({ agent: "claude", dir: "" });
  const addExtra = (): void =>
    follow.mutate(
      { hostId, roots: [...followed, { ...extra, dir: extra.dir.trim() }] },
      { onSuccess: () => setExtra({ ...extra, dir: "" }) },
    );

  return (
    <Section title="Transcripts">
      <Hint>
        Rejoin backs up the folders that it follows, and reads no others. To back up another machine, add it under
        Machines, or run <Command>rejoin import --watch</Command> there, which lets this server run nothing.
      </Hint>
      {status.data && <LastBackup status={status.data} />}
      <MachineSelect choice={choice} />
      {isAway && (
        <Hint>
          <NotConnected machine={machine} /> A change here takes effect once it is back.
        </Hint>
      )}
      <Items>
        {roots.map((root) => (
          <Item
            key={`${root.agent} ${root.dir}`}
            name={`${AGENT_NAMES[root.agent]}${root.followed ? ", followed" : ""}`}
            detail={`${root.dir}${root.exists || isAway ? "" : " (not there)"}`}
          >
            <Button
              disabled={follow.isPending}
              onClick={() =>
                follow.mutate({
                  hostId,
                  roots: root.followed ? followed.filter((one) => one !== root) : [...followed, root],
                })
              }
            >
              {root.followed ? "Stop following" : "Follow"}
            </Button>
          </Item>
        ))}
      </Items>
      <form action={addExtra} className="flex flex-wrap gap-2">
        <select
          aria-label="Whose transcripts"
          className="field w-auto!"
          value={extra.agent}
          onChange={(event) => setExtra({ ...extra, agent: event.target.value as Root["agent"] })}
        >
          {Object.entries(AGENT_NAMES).map(([agent, name]) => (
            <option key={agent} value={agent}>
              {name}
            </option>
          ))}
        </select>
        <input
          aria-label="Another folder"
          placeholder="Another folder"
          className="field w-40! flex-1"
          required
          value={extra.dir}
          onChange={(event) => setExtra({ ...extra, dir: event.target.value })}
        />
        <Button type="submit" disabled={follow.isPending || !status.data}>
          Add folder
        </Button>
      </form>
      <ErrorText error={status.error ?? follow.error} />
      <Items>
        {importers.flatMap(({ host, failed }) =>
          failed.map(({ file, error }) => (
            <li key={`${host} ${file}`} className="px-4 py-2 text-sm wrap-anywhere">
              <div>{`${host}:${file}`}</div>
              <div className="text-danger text-xs">{error}</div>
            </li>
          )),
        )}
      </Items>
    </Section>
  );
}
