import { AGENT_NAMES, type Conversation, formatSize, type Transcript } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import type { ReactNode } from "react";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { formatTime } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/facts.tsx";
import { Item, Items } from "../ui/items.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { ResumeCommand } from "./resume-command.tsx";
import { SubagentLinks } from "./subagent-links.tsx";

interface BackupDialogProps {
  conversation: Conversation;
  transcript: Transcript;
  onRestore(revision: number): void;
  onClose(): void;
}

export function BackupDialog({ conversation, transcript, onRestore, onClose }: BackupDialogProps): ReactNode {
  const { project, workspace, branch } = conversation;
  const { agent, usage, places, revisions, subagents } = transcript;
  const copy = useAction("copyRevision");
  const read = (revision: number): void =>
    copy.mutate(
      { id: conversation.id, revision },
      { onSuccess: (made) => navigate(conversationPath(made.conversationId)) },
    );
  const facts = {
    Agent: AGENT_NAMES[agent],
    Project: project?.key ?? project?.reason,
    Folder: workspace,
    Branch: branch,
    Tokens: `${usage.inputTokens.toLocaleString("en")} in, ${usage.outputTokens.toLocaleString("en")} out`,
    File: places
      .map(({ host, root, path, present, revision }) => {
        const copy = places.length > 1 && revision ? `Copy ${revision}: ` : "";
        return `${copy}${host}:${root}/${path}${present ? "" : " (gone)"}`;
      })
      .join("\n"),
  };
  return (
    <Dialog title="Saved copies" onClose={onClose}>
      <Facts facts={facts} />
      <ResumeCommand command={transcript.resumeCommand} isGone={transcript.disk === "gone"} />
      <p className="text-muted text-sm">Rejoin keeps a copy of each version of this session's file.</p>
      <Items>
        {revisions.toReversed().map(({ number, size, shown, modifiedAt }) => (
          <Item
            key={number}
            name={`Copy ${number}${shown ? ", shown here" : ""}`}
            detail={`${formatSize(size)} · ${formatTime(modifiedAt)}`}
          >
            {!shown && (
              <Button title="Opens it as an archived copy" disabled={copy.isPending} onClick={() => read(number)}>
                Open
              </Button>
            )}
            <Button onClick={() => onRestore(number)}>Restore</Button>
          </Item>
        ))}
      </Items>
      <ErrorText error={copy.error} />
      {subagents.length > 0 && (
        <nav aria-label="Subagents">
          <SubagentLinks />
        </nav>
      )}
      <Button className="self-end" onClick={onClose}>
        Close
      </Button>
    </Dialog>
  );
}
