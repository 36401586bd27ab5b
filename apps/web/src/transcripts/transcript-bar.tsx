import { AGENT_NAMES, type Conversation, type TranscriptAgent } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { conversationPath, Link } from "../lib/navigation.tsx";
import { titleOf } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import { Note } from "../ui/notices.tsx";
import { BackupDialog } from "./backup-dialog.tsx";
import { DamageNote } from "./damage-note.tsx";
import { RestoreTranscriptDialog } from "./restore-transcript-dialog.tsx";
import { useTranscript } from "./use-transcript.ts";

/** Below an imported conversation: whose it is, whether its agent still has it, and the way to its backup. */
export function TranscriptBar({
  conversation,
  onContinue,
}: {
  conversation: Conversation;
  onContinue?(): void;
}): ReactNode {
  const transcript = useTranscript(conversation);
  const agents = useRead("listCodingAgents", onContinue && transcript?.resumeCommand ? {} : null).data?.agents;
  const canContinue = onContinue && transcript?.resumeCommand && agents?.some(({ id }) => id === transcript.agent);
  const [dialog, setDialog] = useState<"backup" | { revision?: number } | null>(null);
  const close = (): void => setDialog(null);
  const { disk, source } = conversation;
  const agent = AGENT_NAMES[source?.agent as TranscriptAgent];
  const namesake =
    disk !== "replaced" &&
    transcript?.places.find(
      ({ revision, present }) =>
        (present || disk === "present") &&
        transcript.revisions.some(({ number, shown }) => number === revision && !shown),
    );
  const actions = transcript && (
    <>
      <Button onClick={() => setDialog("backup")}>Saved copies</Button>
      {disk !== "present" && (
        <Button tone="primary" onClick={() => setDialog({})}>
          Restore
        </Button>
      )}
      {canContinue && (
        <Button tone={disk === "present" ? "primary" : "plain"} onClick={onContinue}>
          Continue here
        </Button>
      )}
    </>
  );
  return (
    <>
      <DamageNote conversation={conversation} />
      <Note action={actions}>
        {disk === "present" && (transcript?.followed ? `Backed up from ${agent}.` : `Imported from ${agent}.`)}
        {disk === "present" && transcript?.followed === false && (
          <>
            {" "}
            Its folder is{" "}
            <Link href="/settings" className="text-warn underline">
              not followed
            </Link>
            , so new turns are not backed up.
          </>
        )}
        {disk === "gone" && <span className="text-warn">Gone from disk, and kept here.</span>}
        {disk === "replaced" && <span className="text-warn">Overwritten on disk, and kept here.</span>}
        {namesake &&
          ` A different file ${namesake.present ? "has" : "had"} this session's id too, and is saved as Copy ${namesake.revision}.`}
        {transcript?.parent && (
          <>
            {" "}
            A subagent of{" "}
            <Link href={conversationPath(transcript.parent.id)} className="text-accent underline wrap-anywhere">
              {titleOf(transcript.parent)}
            </Link>
          </>
        )}
      </Note>
      {transcript && dialog === "backup" && (
        <BackupDialog
          conversation={conversation}
          transcript={transcript}
          onRestore={(revision) => setDialog({ revision })}
          onClose={close}
        />
      )}
      {transcript && dialog && dialog !== "backup" && (
        <RestoreTranscriptDialog transcript={transcript} {...dialog} onClose={close} />
      )}
    </>
  );
}
