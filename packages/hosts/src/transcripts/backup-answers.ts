import type { Backups, Importers } from "@rejoin/backups";
import type { BackupCall, Handlers, ServerCalls } from "@rejoin/link";
import { type FileKey, RejoinError } from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import type { Parts } from "../parts.ts";

type BackupAnswers = Pick<Handlers<ServerCalls>, BackupCall>;

/** A host's way to the backups, for one link. One that was paired reaches only the transcripts of its own machine. */
export function backupAnswers(
  host: HostRow,
  options: Parts & { backups: Backups; importers: Importers },
): BackupAnswers {
  const { store, placing, backups, importers } = options;
  const { name, isLocal } = host;
  const ownIds = new Set<string>();

  async function assertOwn(id: string): Promise<void> {
    if (isLocal || ownIds.has(id)) return;
    const conversation = await store.findConversationRow(id);
    const seenOn = (await store.transcripts.load(id))?.sightings.map((sighting) => sighting.host) ?? [];
    if (conversation?.hostId === host.id || seenOn.includes(name)) ownIds.add(id);
    else if (conversation && (conversation.hostId || seenOn.length > 0)) {
      throw new RejoinError("forbidden", "This session is backed up from another machine.");
    }
  }

  const assertOwnFile = async (file: FileKey): Promise<void> =>
    void (isLocal || (await assertOwn(await backups.idOfFile(file))));
  const assertOwnBackup = async (id: string): Promise<void> =>
    void (isLocal || (await assertOwn((await backups.find(id)).conversation.id)));

  /** So that the list can say where it lives. What a server's own machine imports needs no such word. */
  async function placeHere(file: FileKey): Promise<void> {
    const conversation = await store.findConversationRow(await backups.idOfFile(file));
    if (conversation?.hostId === null) await placing.place(conversation, host);
  }

  return {
    listKnownFiles: (root) => backups.listKnownFiles(root, isLocal ? undefined : name),
    listDigests: (input) => assertOwnFile(input.file).then(() => backups.listDigests(input)),
    readChunk: (input) => assertOwnFile(input.file).then(() => backups.readChunk(input)),
    planRestore: (input) => assertOwnBackup(input.id).then(() => backups.planRestore(input)),
    markGone: (input) => backups.markGone({ ...input, host: name }).then(() => ({})),
    // What a host follows is known from its setting, which changes at once.
    reportImport: (report) => importers.report({ ...report, host: name, watching: [] }),

    async getTranscript({ id }) {
      await assertOwnBackup(id);
      // A host knows its own folders.
      return { ...(await backups.describe(id)), followed: false, restoreHost: name, restoreRoots: [] };
    },

    async saveFile(input) {
      const { file, source, sighting } = input;
      // A fork shows what its base holds.
      for (const sourceId of [file.sourceId, source?.base?.sourceId, source?.parentSourceId]) {
        if (sourceId) await assertOwnFile({ ...file, sourceId });
      }
      await importers.saveFile({ ...input, sighting: sighting && { ...sighting, host: name } });
      if (!isLocal && source) await placeHere(file);
      return {};
    },
  };
}
