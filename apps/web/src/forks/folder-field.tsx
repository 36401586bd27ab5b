import type { Host } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { FolderBrowser } from "../machines/folder-browser.tsx";
import { Button } from "../ui/button.tsx";

interface FolderFieldProps {
  machine: Host | undefined;
  value: string;
  onType(text: string): void;
  onPick(folder: string): void;
}

export function FolderField({ machine, value, onType, onPick }: FolderFieldProps): ReactNode {
  const recent = useRead("listCodingAgents", machine ? { hostId: machine.id } : null).data?.workspaces ?? [];
  const [isBrowsing, setBrowsing] = useState(false);
  const pick = (folder: string): void => {
    onPick(folder);
    setBrowsing(false);
  };
  return (
    <div className="flex gap-2">
      <input
        aria-label="Folder"
        placeholder="The folder to work in"
        required
        className="field min-w-0 flex-1"
        value={value}
        autoCapitalize="none"
        spellCheck={false}
        onChange={({ target }) => onType(target.value)}
      />
      <Button aria-haspopup="dialog" disabled={!machine} onClick={() => setBrowsing(true)}>
        Browse
      </Button>
      {isBrowsing && machine && (
        <FolderBrowser
          {...{ machine, recent }}
          start={value.trim()}
          onChoose={pick}
          onClose={() => setBrowsing(false)}
        />
      )}
    </div>
  );
}
