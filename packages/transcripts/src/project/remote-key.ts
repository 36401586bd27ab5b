import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import SSHConfig from "ssh-config";
import { glob } from "tinyglobby";
import { unlessMissing } from "../disk/source-file.ts";

const MAX_INCLUDE_DEPTH = 4;

/**
 * One spelling for a repository however it is reached, such as `example.com/team/app`: no scheme, credentials or
 * port. Null for a local path, or anything else that names no host.
 */
export async function remoteKey(origin: string, home: string): Promise<string | null> {
  // Git's own rule: with no slash before its first colon it is scp-style, unless that is a drive letter.
  const scp = /^((?:[^/]*@)?(?:\[[^\]]+\]|[^/:\\]{2,})):(?!\/\/|:)(.*)$/.exec(origin);
  const text = scp ? `ssh://${scp[1]}/${scp[2]}` : origin;
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url?.hostname || !/^(https?|git|ssh|git\+ssh|ssh\+git):$/.test(url.protocol)) return null;

  const host = url.protocol.includes("ssh") ? await realHostOf(url.hostname, home) : url.hostname;
  const path = url.pathname.replace(/^\/+/, "").replace(/(\/?\.git)?\/*$/, "");
  // The large forges take ssh on port 443 under these names.
  return path ? `${host.toLowerCase().replace(/^(alt)?ssh\.(?=.+\.)/, "")}/${path}` : null;
}

/** Read and not asked of `ssh -G`, which would run the commands in `Match exec` lines. */
async function realHostOf(alias: string, home: string): Promise<string> {
  const config = SSHConfig.parse(await readSshConfig(join(home, ".ssh", "config"), home, MAX_INCLUDE_DEPTH));
  const { hostname } = config.compute(alias, { ignoreCase: true, matchExec: false });
  return typeof hostname === "string" ? hostname.replaceAll("%h", alias) : alias;
}

async function readSshConfig(file: string, home: string, depth: number): Promise<string> {
  const lines = ((await unlessMissing(readFile(file, "utf8"))) ?? "").split("\n");
  const expanded = lines.map(async (line) => {
    // These would have the parser look names up on the network.
    if (/^\s*Canonical/i.test(line)) return "";
    const included = /^\s*Include[\s=]+(.*\S)/i.exec(line)?.[1];
    if (!included || depth === 0) return line;
    const patterns = included.split(/\s+/).map((path) =>
      resolve(
        home,
        ".ssh",
        path.replace(/^~/, () => home),
      ),
    );
    const files = (await glob(patterns, { cwd: home, absolute: true, dot: true, expandDirectories: false })).sort();
    return (await Promise.all(files.map((one) => readSshConfig(one, home, depth - 1)))).join("\n");
  });
  return (await Promise.all(expanded)).join("\n");
}
