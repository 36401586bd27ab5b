import { type Capability, isPluginSource, type Plugin } from "@rejoin/protocol";
import { useAction, useRead, useRejoin } from "@rejoin/react";
import { Trash2 } from "lucide-react";
import { type ChangeEvent, type ReactNode, useRef, useState } from "react";
import { Button, IconButton } from "../ui/button.tsx";
import { Item, Items } from "../ui/items.tsx";
import { Command, ErrorText, Hint } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { Removal } from "./removal.tsx";
import { Section } from "./section.tsx";

const MAY: Record<Capability, string> = { "read:messages": "read conversations", "write:stars": "star messages" };

const powersOf = ({ capabilities }: Pick<Plugin, "capabilities">): string =>
  capabilities.length ? `Can ${capabilities.map((name) => MAY[name]).join(" and ")}.` : "Cannot read conversations.";

export function PluginsSection(): ReactNode {
  const list = useRead("listPlugins");
  const update = useAction("updatePlugin", ["listPlugins"]);
  const [removing, setRemoving] = useState<Plugin | null>(null);
  return (
    <Section title="Plugins">
      <Hint>
        Each adds a panel beside the chat. To write one, start with <Command>rejoin plugin create</Command>.
      </Hint>
      <Items>
        {list.data?.plugins.map((plugin) => (
          <Item key={plugin.id} name={plugin.title} detail={`${plugin.enabled ? "" : "Disabled. "}${powersOf(plugin)}`}>
            {!plugin.bundled && (
              <IconButton icon={Trash2} label={`Remove ${plugin.title}`} onClick={() => setRemoving(plugin)} />
            )}
            <Button onClick={() => update.mutate({ pluginId: plugin.id, enabled: !plugin.enabled })}>
              {plugin.enabled ? "Disable" : "Enable"}
            </Button>
          </Item>
        ))}
      </Items>
      <ErrorText error={list.error ?? update.error} />
      <AddPlugin installed={list.data?.plugins ?? []} />
      {removing && (
        <Removal
          title={`Remove ${removing.title}?`}
          verb="Remove"
          route="removePlugin"
          input={{ pluginId: removing.id }}
          outdates="listPlugins"
          onClose={() => setRemoving(null)}
        >
          Whatever it has stored goes with it.
        </Removal>
      )}
    </Section>
  );
}

/** The folder is built first, so that the owner sees what it asks for before it is installed. */
function AddPlugin({ installed }: { installed: Plugin[] }): ReactNode {
  const { api } = useRejoin();
  const picker = useRef<HTMLInputElement>(null);
  const install = useAction("installPlugin", ["listPlugins"]);
  const build = useAction(async (files: File[]) => {
    const sources = files.filter((file) => isPluginSource(pathInFolder(file)));
    const entries = await Promise.all(sources.map(async (file) => [pathInFolder(file), await toBase64(file)]));
    return api.call("buildPlugin", { files: Object.fromEntries(entries) });
  });
  const onPick = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    install.reset();
    build.mutate([...(target.files ?? [])]);
    // So that choosing the same folder again, after mending it, counts as a change.
    target.value = "";
  };
  const built = build.data;
  return (
    <>
      <input ref={picker} type="file" hidden onChange={onPick} {...{ webkitdirectory: "" }} />
      <Button className="self-start" disabled={build.isPending} onClick={() => picker.current?.click()}>
        Add from a folder…
      </Button>
      <ErrorText error={build.error} />
      {built && (
        <Question
          title={`Add ${built.manifest.title}?`}
          verb={installed.some(({ id }) => id === built.manifest.id) ? "Replace" : "Add"}
          tone="primary"
          action={install}
          onConfirm={() => install.mutate(built, { onSuccess: build.reset })}
          onClose={build.reset}
        >
          <p className="text-muted">{powersOf(built.manifest)} Add only plugins whose authors you trust.</p>
        </Question>
      )}
    </>
  );
}

function pathInFolder({ webkitRelativePath: path }: File): string {
  return path.slice(path.indexOf("/") + 1);
}

function toBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
