import { type Conversation, isCodingAgent, type OptionValues } from "@rejoin/protocol";
import { readKey, useRead, useRejoin } from "@rejoin/react";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { agentOf } from "../agents/agent-of.ts";
import { OptionBar } from "../agents/option-bar.tsx";
import { useOffer } from "../agents/use-offer.ts";
import { useSession } from "../lib/session.ts";
import { MachineSelect, useMachineChoice } from "../machines/machine-select.tsx";
import { PlainText } from "../messages/plain-text.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { FolderField } from "./folder-field.tsx";
import { useFork } from "./use-fork.ts";
import { useLeftBehind } from "./use-left-behind.tsx";

export function HandOverDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }): ReactNode {
  const { api } = useRejoin();
  const { id: conversationId, workspace } = conversation;
  const choice = useMachineChoice();
  const hostId = workspace ? (conversation.hostId ?? undefined) : choice.machine?.id;
  // If a usage limit stopped the last turn, the new agent continues that turn at once.
  const turnsRead = useQuery({
    queryKey: [...readKey("readTurns"), useId()],
    queryFn: () => api.call("readTurns", { conversationId }),
    networkMode: "always",
    gcTime: 0,
  });
  const begun = turnsRead.data?.turns
    .filter(({ startsAfter }) => startsAfter !== null)
    .toSorted((a, b) => a.seq - b.seq);
  const turnId = begun?.at(-1)?.limit ? begun.at(-1)?.id : undefined;
  const ownAgent = agentOf(conversation);
  const coding = useRead("listCodingAgents", useSession()?.isOwner ? { hostId } : null);
  const chat = useRead("listAgents");
  const agents = [
    ...(coding.data?.agents.filter(({ id, state }) => state === "ready" && id !== ownAgent) ?? []),
    ...(chat.data?.agents.filter(({ id }) => id !== "demo") ?? []),
  ];
  const [chosenId, choose] = useState<string>();
  const agent = agents.find(({ id }) => id === chosenId) ?? agents[0];
  const [options, setOptions] = useState<OptionValues>({});
  const offer = useOffer({ agentId: agent?.id, hostId, chosen: options, session: null });
  const [folder, setFolder] = useState("");
  const isCoding = isCodingAgent(agent?.id);
  const newFolder = isCoding && !workspace ? folder.trim() : undefined;
  const fork = useFork(async ({ id }) => {
    // If this fails, the new version still offers to continue.
    if (turnId) await api.call("continueTurn", { conversationId: id, turnId }).catch(() => {});
    onClose();
  });
  const { stop, leftBehind } = useLeftBehind(conversationId);
  const confirm = (): void =>
    agent &&
    fork.mutate({ conversationId, agent: agent.id, options, stop, ...(newFolder && { hostId, workspace: newFolder }) });
  const action = {
    error: fork.error ?? chat.error ?? coding.error,
    isPending: fork.isPending || !agent || turnsRead.isLoading,
  };

  return (
    <Question title="Hand over" verb="Hand over" tone="primary" action={action} onConfirm={confirm} onClose={onClose}>
      {agent ? (
        <select
          aria-label="To"
          className="field"
          value={agent.id}
          onChange={({ target }) => {
            choose(target.value);
            setOptions({});
          }}
        >
          {agents.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
      ) : (
        chat.data && !coding.isLoading && <p className="text-muted">No other agent or model is set up. See Settings.</p>
      )}
      <OptionBar {...offer} onChoose={(values) => setOptions({ ...options, ...values })} />
      {!workspace && <MachineSelect choice={choice} />}
      {newFolder !== undefined && (
        <FolderField machine={choice.machine} value={folder} onType={setFolder} onPick={setFolder} />
      )}
      {agent && (
        <p className="text-muted text-sm">
          {agent.label} goes on {turnId && "at once, "}in a new version, and this one stays as it is.{" "}
          {isCoding
            ? "With its first prompt, it is told this:"
            : "It is sent the prompts and the answers, without any tool's work."}
        </p>
      )}
      {isCoding && <Briefing conversationId={conversationId} />}
      {leftBehind}
    </Question>
  );
}

function Briefing({ conversationId }: { conversationId: string }): ReactNode {
  const { data, error } = useRead("getBriefing", { conversationId });
  return (
    <section aria-label="Briefing">
      <ErrorText error={error} />
      <PlainText
        {...SCROLLABLE}
        text={data?.text ?? ""}
        className="h-52 overflow-y-auto rounded-lg bg-panel px-3 py-2 text-sm"
      />
    </section>
  );
}
