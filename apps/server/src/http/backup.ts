import { pipeline } from "node:stream/promises";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { makeArchive } from "../backup/make-archive.ts";
import { readAhead } from "../backup/read-ahead.ts";
import type { Call } from "./handler.ts";

/** Apart from the other routes, because its reply is a file. */
export async function sendBackup({ store, dataDir, http, onError }: Call): Promise<Response> {
  const { outgoing } = http.env;
  const archive = readAhead(dataDir, (write) => makeArchive((sink) => store.dump(sink), write));
  // Waited for, so that a backup which cannot begin gets a status and a cause.
  const { value: header } = await archive.next();
  outgoing.writeHead(200, {
    ...Object.fromEntries(http.res.headers),
    "content-type": "application/gzip",
    "content-disposition": 'attachment; filename="rejoin-backup.jsonl.gz"',
  });
  outgoing.write(header);
  // A failure from here on breaks the connection, since a download that simply ended would look whole.
  await pipeline(archive, outgoing).catch((error: NodeJS.ErrnoException) => {
    if (!error.code?.startsWith("ERR_STREAM_")) onError(error);
  });
  await archive.return(undefined);
  return RESPONSE_ALREADY_SENT;
}
