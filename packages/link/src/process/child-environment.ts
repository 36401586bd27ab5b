/** Without Rejoin's settings, some of which are secrets, and without what `npm start` says of Rejoin's own package. */
export function withoutOwnVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isOurs = (name: string): boolean =>
    name.startsWith("REJOIN_") || (Boolean(env.npm_lifecycle_event) && /^(npm_|INIT_CWD$)/.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isOurs(name)));
}
