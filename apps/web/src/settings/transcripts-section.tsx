import { AGENT_NAMES, type Root } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Command, ErrorText } from "../ui/notices.tsx";
import { LastBackup } from "./last-backup.tsx";
import { Hint, Item, Items, Section } from "./parts.tsx";

export function TranscriptsSection(): ReactNode {
  const status = useRead("getImportStatus");
  const follow = useAction("followRoots", ["getImportStatus"]);
  const { roots = [], importers = [] } = status.data ?? {};
  const followed: Root[] = roots.filter((root) => root.followed);
  const [extra, setExtra] = useState<Root>({ agent: "claude", dir: "" });
  const addExtra = (): void =>
    follow.mutate(
      { roots: [...followed, { ...extra, dir: extra.dir.trim() }] },
      { onSuccess: () => setExtra({ ...extra, dir: "" }) },
    );

  return (
    <Section title="Transcripts">
      <Hint>
        Rejoin backs up the folders that it follows on this server, and reads no others. On another machine, run{" "}
        <Command>rejoin import --watch</Command>.
      </Hint>
      {status.data && <LastBackup status={status.data} />}
      <Items>
        {roots.map((root) => (
          <Item
            key={`${root.agent} ${root.dir}`}
            name={`${AGENT_NAMES[root.agent]}${root.followed ? ", followed" : ""}`}
            detail={`${root.dir}${root.exists ? "" : " (not there)"}`}
          >
            <Button
              disabled={follow.isPending}
              onClick={() =>
                follow.mutate({ roots: root.followed ? followed.filter((one) => one !== root) : [...followed, root] })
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
        <Button type="submit" disabled={follow.isPending}>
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
