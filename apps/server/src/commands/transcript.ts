import { RejoinError, systemClock } from "@rejoin/protocol";
import { restore } from "@rejoin/transcripts";
import prettyBytes from "pretty-bytes";
import { thisMachine } from "../machine.ts";
import { backupApiOf, withServer } from "./job-server.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";

const OUTCOMES = { written: "Restored", replaced: "Replaced", unchanged: "Already there:" };

export interface RestoreOptions extends RemoteOptions {
  revision?: number;
  root?: string;
  replace?: boolean;
}

export function restoreTranscript(id: string, options: RestoreOptions): Promise<void> {
  return withServer(options, async () => {
    const backupApi = backupApiOf(options);
    const machine = await thisMachine(options.dataDir);
    const { places } = await backupApi.call("getTranscript", { id });
    const files = await restore({
      ...options,
      ...machine,
      id,
      backupApi,
      clock: systemClock,
    }).catch((error) => {
      if (!(error instanceof RejoinError && error.reason === "differs")) throw error;
      throw new Error(`${error.message} Nothing was written. With --replace, it is saved as a revision and replaced.`);
    });
    const { resumeCommand } = await backupApi.call("getTranscript", { id });
    const lines = files.map(({ path, outcome }) => `${OUTCOMES[outcome]} ${path}`);
    if (places[0] && places.every(({ host }) => host !== machine.host))
      lines.push(`That is on this machine. The session was on ${places[0].host}, where nothing has changed.`);
    report(
      options,
      { files, resumeCommand },
      [...lines, ...(resumeCommand ? [`Resume it with: ${resumeCommand}`] : [])].join("\n"),
    );
  });
}

export function showTranscript(id: string, options: RemoteOptions): Promise<void> {
  return withServer(options, async () => {
    const transcript = await connect(options).call("getTranscript", { id });
    const { conversationId, disk, places, revisions, resumeCommand } = transcript;
    const lines = [
      `Conversation ${conversationId}: ${disk === "present" ? "on disk" : `${disk} on disk, and kept here`}`,
      ...places.map(
        ({ host, root, path, present, revision }) =>
          `${present ? "At" : "Was at"} ${host}:${root}/${path}${places.length > 1 && revision ? `, as revision ${revision}` : ""}`,
      ),
      ...revisions.map(
        ({ number, size, modifiedAt, shown }) =>
          `Revision ${number}: ${prettyBytes(size)}, ${modifiedAt}${shown ? ", shown" : ""}`,
      ),
      ...(resumeCommand ? [`Resume it with: ${resumeCommand}`] : []),
    ];
    report(options, transcript, lines.join("\n"));
  });
}
