import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { RejoinError } from "@rejoin/protocol";
import type { Environment } from "../../environment.ts";
import { asObject, asObjects, asText } from "../../read/fields.ts";
import { readOutline } from "./database.ts";
import { replay } from "./journal.ts";

const IMPORT_MS = 10 * 60_000;

/** Has opencode import a session, which adds the rows that it lacks and changes no others. False if it lacks none. */
export async function handOver(
  database: string,
  journal: AsyncIterable<Buffer>,
  environment: Environment,
): Promise<boolean> {
  const session = await replay(journal);
  const id = asText(session.info.id);
  const wanted = session.messages.flatMap(({ info, parts }) => [asObject(info), ...asObjects(parts)]);
  const isWhole = async (): Promise<boolean> => {
    const outline = existsSync(database) ? await readOutline(database, id) : null;
    const present = new Set(outline?.messages.flatMap((message) => [message, ...message.parts]).map((row) => row.id));
    return outline !== null && wanted.every((row) => present.has(asText(row.id)));
  };
  if (await isWhole()) return false;

  // It files the session under the folder that it is run in.
  const cwd = asText(session.info.directory);
  if (!isAbsolute(cwd) || !existsSync(cwd)) {
    throw new RejoinError("conflict", `opencode needs the session's folder, ${cwd}. Create it, and restore again.`);
  }
  await mkdir(dirname(database), { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(join(tmpdir(), "rejoin-"));
  try {
    const file = join(scratch, "session.json");
    await writeFile(file, JSON.stringify(session));
    const said = await runImport(file, cwd, database, environment);
    if (await isWhole()) return true;
    throw new RejoinError("conflict", `opencode did not import it all. It said: ${said}`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Gives its last words, however it ends. */
async function runImport(file: string, cwd: string, database: string, { env, home }: Environment): Promise<string> {
  const variables = {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("REJOIN_"))),
    HOME: home,
    PWD: cwd,
    OPENCODE_DB: database,
    // Nobody has been asked to trust the folder, whose settings and plugins can run code.
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    OPENCODE_PURE: "1",
  };
  const running = promisify(execFile)("opencode", ["import", file], { cwd, env: variables, timeout: IMPORT_MS });
  running.child.stdin?.end();
  const { stdout, stderr } = await running.catch((error) => {
    if (error.code !== "ENOENT") return { stdout: error.stdout ?? "", stderr: error.stderr || error.message };
    throw new RejoinError("conflict", 'Only opencode may write to its database, and "opencode" is not on the PATH.');
  });
  return stripVTControlCharacters(`${stdout}\n${stderr}`).trim().slice(-500);
}
