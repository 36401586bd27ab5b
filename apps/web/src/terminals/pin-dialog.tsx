import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Hint, Note } from "../ui/notices.tsx";
import { Question } from "../ui/question.tsx";
import { Radios } from "../ui/radios.tsx";

type Choice = "clear" | "none" | "command";
const CHOICES: [Choice, string][] = [
  ["clear", "Run what it was running"],
  ["none", "Open a plain shell"],
  ["command", "Run this command"],
];

interface PinDialogProps {
  conversationId: string;
  paneId: string;
  pin: string | undefined;
  onClose(): void;
}

export function PinDialog({ pin, onClose, ...target }: PinDialogProps): ReactNode {
  const [choice, setChoice] = useState<Choice>(pin === undefined ? "clear" : pin ? "command" : "none");
  const [command, setCommand] = useState(pin ?? "");
  const save = useAction("pinPane");
  const isOff = useRead("getPreferences").data?.restorePanes === false;
  const change = useAction("setPreferences", ["getPreferences"]);
  return (
    <Question
      title="When Rejoin next starts"
      verb="Save"
      tone="primary"
      action={{ isPending: save.isPending, error: save.error ?? change.error }}
      onConfirm={() =>
        save.mutate({ ...target, [choice]: choice === "command" ? command : true }, { onSuccess: onClose })
      }
      onClose={onClose}
    >
      <Radios<Choice> label="What the pane does" choices={CHOICES} chosen={choice} onChoose={setChoice} />
      <textarea
        aria-label="Command"
        className="field field-sizing-content resize-none py-1.5 font-mono"
        required={choice === "command"}
        autoCapitalize="none"
        spellCheck={false}
        value={command}
        onChange={(event) => {
          setCommand(event.target.value);
          setChoice("command");
        }}
      />
      <Hint>A command is stored as it is, and run by your shell at every start. Put no secret in it.</Hint>
      {isOff && (
        <Note action={<Button onClick={() => change.mutate({ restorePanes: true })}>Turn on</Button>}>
          Restoring panes is off, so each starts as a plain shell.
        </Note>
      )}
    </Question>
  );
}
