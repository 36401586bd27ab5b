import { type CustomAgent, newId } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { InstallButton } from "../agents/install-button.tsx";
import { NotConnected } from "../machines/last-heard.tsx";
import { MachineSelect, useMachineChoice } from "../machines/machine-select.tsx";
import { Button } from "../ui/button.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { Section } from "./section.tsx";

const BLANK: CustomAgent = { label: "", command: "" };
const STATE_WORDS = { ready: "", missing: ", not installed", needsAdapter: ", found", installing: "" };

/** The id comes from the name, so that an agent which is removed and added again still answers its conversations. */
const idOf = (label: string): string => (/^[\w -]+$/.test(label) ? label.replaceAll(" ", "-").toLowerCase() : newId());

export function CodingAgentsSection(): ReactNode {
  const choice = useMachineChoice();
  const { machines, machine, hostId } = choice;
  const { data, error } = useRead("listCodingAgents", { hostId });
  const put = useAction("putCustomAgent", ["listCodingAgents"]);
  const remove = useAction("removeCustomAgent", ["listCodingAgents"]);
  const [custom, setCustom] = useState(BLANK);
  const add = (): void => {
    const label = custom.label.trim();
    const agentId = data?.agents.find((agent) => agent.label === label)?.id ?? idOf(label);
    put.mutate({ ...custom, agentId }, { onSuccess: () => setCustom(BLANK) });
  };

  return (
    <Section title="Coding agents">
      <Hint>
        They run on {machines.length > 1 ? "a chat's" : "this server's"} machine, as the user who started Rejoin there,
        with that user's own sign-ins.
        {machines.length > 1 && " One that you add is offered on every machine."}
      </Hint>
      <MachineSelect choice={choice} />
      {machine?.online === false && (
        <Hint>
          <NotConnected machine={machine} /> These are as they were then.
        </Hint>
      )}
      <Items>
        {data?.agents.map(({ id, label, state, detail, command }) => (
          <Item key={id} name={label + STATE_WORDS[state]} detail={detail}>
            {state === "needsAdapter" && <InstallButton key={hostId} agentId={id} hostId={hostId} />}
            {command && (
              <Button disabled={remove.isPending} onClick={() => remove.mutate({ agentId: id })}>
                Remove
              </Button>
            )}
          </Item>
        ))}
      </Items>
      <form action={add} className="flex flex-wrap gap-2">
        <input
          aria-label="Agent's name"
          placeholder="Another agent"
          className="field w-36!"
          required
          maxLength={100}
          value={custom.label}
          onChange={(event) => setCustom({ ...custom, label: event.target.value })}
        />
        <input
          aria-label="Agent's command"
          placeholder="Its command, such as qwen --acp"
          className="field w-56! flex-1"
          required
          autoCapitalize="none"
          spellCheck={false}
          value={custom.command}
          onChange={(event) => setCustom({ ...custom, command: event.target.value })}
        />
        <Button type="submit" disabled={put.isPending}>
          Add agent
        </Button>
      </form>
      <ErrorText error={error ?? put.error ?? remove.error} />
    </Section>
  );
}
