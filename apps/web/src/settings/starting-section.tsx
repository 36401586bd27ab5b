import { Denylist, type Preferences } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Section } from "./section.tsx";

const SWITCHES: { key: keyof Preferences; name: string; detail: string }[] = [
  {
    key: "autoResume",
    name: "Auto-resume",
    detail: "Opens the latest conversation of the folder that the server was started in, instead of a new chat.",
  },
  {
    key: "restorePanes",
    name: "Restoring panes",
    detail:
      "Has each terminal pane run its pinned command, or else what it was running when Rejoin quit on its machine.",
  },
];

export function StartingSection(): ReactNode {
  const { data, error } = useRead("getPreferences");
  const change = useAction("setPreferences", ["getPreferences"]);
  return (
    <Section title="Starting">
      <Items>
        {data &&
          SWITCHES.map(({ key, name, detail }) => (
            <Item key={key} name={`${name} is ${data[key] ? "on" : "off"}`} detail={detail}>
              <Button onClick={() => change.mutate({ [key]: !data[key] })}>{data[key] ? "Turn off" : "Turn on"}</Button>
            </Item>
          ))}
      </Items>
      <ErrorText error={error ?? change.error} />
      {data?.restorePanes && <DenylistForm />}
    </Section>
  );
}

function DenylistForm(): ReactNode {
  const stored = useRead("getDenylist").data?.names.join(" ");
  const save = useAction("setDenylist", ["getDenylist"]);
  const [text = stored, setText] = useState<string>();
  const [refusal, setRefusal] = useState<Error | null>(null);
  if (text === undefined) return null;
  const submit = (): void => {
    const names = text.match(/[^\s,]+/g) ?? [];
    const bad = names.find((name) => !Denylist.safeParse({ names: [name] }).success);
    setRefusal(bad ? new Error(`“${bad}” must be a program's name, with no path.`) : null);
    if (!bad) save.mutate({ names }, { onSuccess: () => setText(undefined) });
  };
  return (
    <form action={submit} className="flex flex-col gap-2">
      <label className="flex flex-col gap-1 text-muted text-sm">
        Programs that are never run again, unless they are pinned
        <input
          className="field text-ink"
          autoCapitalize="none"
          spellCheck={false}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <ErrorText error={refusal ?? save.error} />
      <div className="flex items-center gap-3">
        <Button type="submit" disabled={text === stored || save.isPending}>
          Save the list
        </Button>
        <p role="status" className="text-muted text-sm">
          {save.isSuccess && text === stored && "Saved."}
        </p>
      </div>
    </form>
  );
}
