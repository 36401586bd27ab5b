import { type Pane, PaneSlot, type TreeEntry } from "@rejoin/protocol";
import { withServer } from "./job-server.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";

interface PinOptions extends RemoteOptions {
  pane?: PaneSlot;
  paneId?: string;
  none?: boolean;
  clear?: boolean;
}

export async function pinPane(conversationId: string, command: string | undefined, options: PinOptions): Promise<void> {
  const { pane, paneId, none, clear } = options;
  if ([command !== undefined, none, clear].filter(Boolean).length !== 1) {
    throw new Error("Give exactly one of a command, --none and --clear.");
  }
  if (!conversationId.trim()) throw new Error("The conversation's id is empty.");
  await withServer(options, async () => {
    const reply = await connect(options).call("pinPane", { conversationId, pane, paneId, command, none, clear });
    const caveat = command && !reply.restorePanes ? " It will not run while Restoring panes is off in Settings." : "";
    report(options, reply, `The ${reply.pane.pane} pane ${pinWords(reply.pane.restoreCommand)}.${caveat}`);
  });
}

export function clearCaptured(options: RemoteOptions): Promise<void> {
  return withServer(options, async () => {
    const reply = await connect(options).call("clearCapturedCommands", {});
    report(options, reply, `Captured commands cleared: ${reply.cleared}. Pins are as they were.`);
  });
}

export function printTree(options: RemoteOptions): Promise<void> {
  return withServer(options, async () => {
    const tree = await connect(options).call("getTree", {});
    report(options, tree, tree.conversations.flatMap(linesOf).join("\n") || "No conversation has a pane.");
  });
}

function linesOf({ id, title, workspace, panes, restoreCommand, splitRestoreCommand }: TreeEntry): string[] {
  const lines = PaneSlot.options.flatMap((slot) => {
    const pane = panes.find((one) => one.pane === slot);
    const pin = slot === "main" ? restoreCommand : splitRestoreCommand;
    return pane || pin !== undefined ? `  ${slot.padEnd(5)}  ${stateWords(pane)}  ${pinWords(pin)}` : [];
  });
  return lines.length > 0 ? [`${id}  ${title || "Untitled"}  ${workspace}`, ...lines] : [];
}

function stateWords(pane: Pane | undefined): string {
  return pane ? `${pane.id} on ${pane.host}${pane.hidden ? ", hidden" : ""}` : "closed";
}

function pinWords(pin: string | undefined): string {
  return pin === undefined ? "has no pin" : `is pinned to ${pin ? JSON.stringify(pin) : "a plain shell"}`;
}
