const quoted = (word: string): string => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** What to run in a shell on the machine that is to be paired. */
export function pairingLine({ url, token }: { url: string; token: string }): string {
  return `REJOIN_URL=${quoted(url)} REJOIN_TOKEN=${quoted(token)} rejoin host`;
}

/** What is wrong with an address as one for another machine to dial, if anything. */
export function flawOf(url: string): "loopback" | "unencrypted" | null {
  const { hostname, protocol } = new URL(url);
  if (/^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname)) return "loopback";
  return protocol === "http:" ? "unencrypted" : null;
}
